package irhint

// WithoutHints returns IR in which each hint is just its value.
func (m *Module) WithoutHints() string {
	for _, c := range m.calls {
		m.replace(c, c.Debug, identity(c))
	}
	return m.IR.String()
}
