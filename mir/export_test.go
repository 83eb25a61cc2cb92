package mir

// WithoutShapeCache makes the grammar run on every line.
func (o Options) WithoutShapeCache() Options {
	o.noShapeCache = true
	return o
}
