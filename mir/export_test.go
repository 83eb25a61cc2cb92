package mir

// WithoutShapeCache makes the grammar run on every line.
func (o Options) WithoutShapeCache() Options {
	o.noShapeCache = true
	return o
}

// The limits that the tests go past.
const (
	MaxLineBytes = maxLineBytes
	MaxBodyLines = maxBodyLines
	MaxYAMLBytes = maxYAMLBytes
)
