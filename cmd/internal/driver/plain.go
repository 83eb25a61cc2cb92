package driver

import "context"

// plain compiles IR with one run of llc, whose allocator gets no hints and no ceilings.
func (c *compiler) plain(ctx context.Context) (string, error) {
	m, _, err := c.FindHints(c.Tools.Dir)
	if err != nil {
		return "", err
	}
	if err := c.chooseTarget(m.IR, ""); err != nil {
		return "", err
	}
	command := c.command(point{}, point{flag: c.Stop}, true)
	command.Stdin, command.Origin = m.Stripped(), c.origin(true)
	return c.Tools.Run(ctx, command)
}
