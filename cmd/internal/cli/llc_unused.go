package cli

import (
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir/diag"
)

// No flag is ignored in silence. One that cannot act is an error, or a warning
// if the result is the same without it.

// flagName returns the name in an argument such as --name=value.
func flagName(arg string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name
}

func matchesAny(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // the patterns are constants
		return matched
	})
}

func (s *session) noEffect(flag, why string) {
	s.warn(diag.Warnf(diag.Pos{}, "-%s has no effect %s", flag, why))
}

// checkOwnFlags goes through mirra's flags when only the given passes run.
func (s *session) checkOwnFlags(c *cli.Command, passes []string) error {
	for _, flag := range []string{"start-before", "start-after", "stop-before", "stop-after", "emit-llvm", "infer"} {
		if c.IsSet(flag) {
			return usagef("-%s and -run-pass exclude each other", flag)
		}
	}
	switch {
	case c.IsSet("run-pass") && c.IsSet("passes"):
		return usagef("-passes and -run-pass exclude each other")
	case c.IsSet("x") && c.String("x") != "mir":
		return usagef("-run-pass reads MIR, not -x %s", c.String("x"))
	case c.String("filetype") == "obj":
		return usagef("-run-pass writes MIR, not -filetype=obj")
	case c.IsSet(debugFlag) && !debugsScheduler(c):
		return usagef("-%s knows only machine-scheduler", debugFlag)
	}
	if c.IsSet("save-temps") {
		s.noEffect("save-temps", "with -run-pass")
	}
	for _, group := range []struct{ passes, flags []string }{
		{[]string{hintPass}, []string{"print-hints"}},
		{[]string{"postmisched"}, []string{postRAFlag}},
		{[]string{"machine-scheduler"}, []string{preRAFlag, trackersFlag, physicalFlag, oldPhysicalFlag, debugFlag}},
		{[]string{"greedy", "mirra-alloc"}, []string{stressFlag, "reschedule", "textbook"}},
	} {
		runs := slices.ContainsFunc(group.passes, func(name string) bool { return slices.Contains(passes, name) })
		for _, flag := range group.flags {
			if c.IsSet(flag) && !runs {
				s.noEffect(flag, "without the pass "+group.passes[0])
			}
		}
	}
	return nil
}

// checkLLCFlags goes through the flags meant for llc when llc does not run.
func (s *session) checkLLCFlags(foreign []string) error {
	var errs []error
	for _, arg := range foreign {
		switch name := flagName(arg); {
		case matchesAny(name, "verify-regalloc", "verify-misched"): // mirra's passes always check their results
		case matchesAny(name, "O", "O[0-3]", "simplify-mir", "verify-coalescing", "global-isel*", "asm-verbose"):
			s.noEffect(name, "with -run-pass")
		default:
			errs = append(errs, usagef("unknown flag %s: -run-pass runs mirra's passes, and gives no flag to llc", arg))
		}
	}
	return errors.Join(errs...)
}

// checkCompileFlags goes through the flags of a compile, where llc's allocator does not run.
func (s *session) checkCompileFlags(c *cli.Command, foreign []string) error {
	for _, arg := range foreign {
		switch name := flagName(arg); {
		case matchesAny(name, "regalloc", "[sv]gpr-regalloc", "wwm-regalloc", "optimize-regalloc", "enable-new-pm"):
			return usagef("%s would leave no place for mirra's allocator", arg)
		case matchesAny(name, "greedy-*", "regalloc-*", "split-spill-mode", "split-threshold-for-reg-with-hint",
			"enable-local-reassign", "enable-deferred-spilling", "exhaustive-register-search", "lcr-max-*"):
			s.noEffect(name, "on mirra's allocator")
		}
	}
	if c.IsSet("print-hints") && c.String("stop-after") != hintPass {
		s.noEffect("print-hints", "without -stop-after="+hintPass)
	}
	return nil
}
