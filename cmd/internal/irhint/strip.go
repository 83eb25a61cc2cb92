package irhint

// Stripped returns the IR with each hint replaced by its value.
func (m *Module) Stripped() string {
	for _, c := range m.calls {
		m.replace(c, c.Debug, identity(c))
	}
	return m.IR.String()
}
