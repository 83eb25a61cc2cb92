package cli

import (
	"context"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// llcPasses returns the passes that -run-pass can name.
func (s *session) llcPasses(_ *cli.Command) map[string]func(*mir.Module) error {
	return map[string]func(*mir.Module) error{
		"none": func(*mir.Module) error { return nil },
	}
}

// runPasses is "mirra llc -run-pass=...", which needs no LLVM.
func (s *session) runPasses(ctx context.Context, c *cli.Command, input string) error {
	known, names := s.llcPasses(c), c.StringSlice("run-pass")
	for _, name := range names {
		if known[name] == nil {
			list := slices.Sorted(maps.Keys(known))
			return usagef("-run-pass takes %s, not %q%s", strings.Join(list, ", "), name, diag.Suggest(name, list))
		}
	}
	src, err := s.read(input)
	if err != nil {
		return err
	}
	m, err := mir.Parse(src, mir.Options{CPU: c.String("mcpu"), Triple: c.String("mtriple")})
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := known[name](m); err != nil {
			return err
		}
	}
	return s.write(ctx, c.String("o"), func(w io.Writer) error {
		if c.String("filetype") == "null" {
			return nil
		}
		_, err := m.WriteTo(w)
		return err
	})
}
