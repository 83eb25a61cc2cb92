package grade

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
	"github.com/mirra-project/mirra/regalloc"
	"github.com/mirra-project/mirra/regalloc/budget"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
	"github.com/mirra-project/mirra/regalloc/pipeline"
	"github.com/mirra-project/mirra/regalloc/trace"
)

// An input is a file, or a random function.
type input struct {
	diag.Source
	cpu      string
	max      map[isa.Bank]int
	isRandom bool
}

func (s Suite) inputs() (inputs []input, err error) {
	paths, err := s.paths()
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(data))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		src := diag.Source{Name: path, Text: text}
		inputs = append(inputs, input{Source: src, cpu: s.CPU, max: s.Max})
	}
	for seed := range s.Random {
		c := randmir.New(uint64(seed), randmir.Options{Hints: seed%2 == 1})
		src := diag.Source{Name: fmt.Sprintf("random%d.mir", seed), Text: c.Text()}
		inputs = append(inputs, input{Source: src, max: c.Max, isRandom: true})
	}
	if len(inputs) == 0 {
		return nil, errors.New("the suite is empty: give it a Path, or a number of Random functions")
	}
	return inputs, nil
}

func (s Suite) paths() (paths []string, err error) {
	if s.Path == "" {
		return nil, nil
	}
	if filepath.Ext(s.Path) == ".mir" {
		return []string{s.Path}, nil
	}
	entries, err := os.ReadDir(s.Path)
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".mir" {
			paths = append(paths, filepath.Join(s.Path, entry.Name()))
		}
	}
	if err == nil && len(paths) == 0 {
		err = fmt.Errorf("%s has no .mir files", s.Path)
	}
	return paths, err
}

// allocate returns the functions of an input, allocated and checked.
func (in input) allocate(a regalloc.Allocator, traces bool) ([]*trace.Function, error) {
	target := mir.Options{CPU: in.cpu}
	m, err := mir.Parse(in.Source, target)
	if err != nil {
		return nil, err
	}
	opt := pipeline.Options{Allocator: a, Budget: budget.Options{Max: in.max}, Explain: traces, Trace: traces}
	functions, err := pipeline.Allocate(m, opt)
	if err != nil || a.Name != yours {
		return functions, err
	}

	// What runs is the text, as a file would hold it.
	before, beforeErr := mir.Parse(in.Source, target)
	after, afterErr := mir.Parse(diag.Source{Name: "allocated " + in.Name, Text: m.String()}, target)
	if err := errors.Join(beforeErr, afterErr); err != nil {
		return nil, err
	}
	// Any other error says that the input itself cannot be run.
	_, err = sim.Compare(context.Background(), before, after, sim.Launch{Isolated: true})
	if errors.Is(err, sim.ErrDiffer) {
		return nil, err
	}
	return functions, nil
}

// keep returns the path of an input and its ceilings. It saves a random one first.
func (in input) keep() string {
	path := in.Name
	if in.isRandom {
		dir, err := os.MkdirTemp("", "mirra-grade")
		saved := filepath.Join(dir, in.Name)
		if err == nil && os.WriteFile(saved, []byte(in.Text), 0o600) == nil {
			path = saved
		}
	}
	for bank := range isa.Bank(isa.NumBanks) {
		if most, isLowered := in.max[bank]; isLowered {
			path += fmt.Sprintf(" -max-%ss=%d", bank, most)
		}
	}
	return path
}
