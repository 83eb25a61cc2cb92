package cli

import "github.com/urfave/cli/v3"

// commands lists the commands in the order that help shows them. Each is built
// afresh for a run, because the library keeps flag values in it.
func (s *session) commands() []*cli.Command {
	return []*cli.Command{
		s.allocCommand(),
		s.explainCommand(),
		s.pressureCommand(),
		s.checkCommand(),
		s.runCommand(),
		s.budgetCommand(),
		s.llcCommand(),
		s.optCommand(),
		s.ccCommand(),
		s.wrapCommand(),
		s.testCommand(),
		s.reduceCommand(),
	}
}
