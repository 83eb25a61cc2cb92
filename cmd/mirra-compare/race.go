package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// A heat is one function of an IR file, compiled by `mirra llc` and by plain llc.
type heat struct {
	path, name  string
	llvm, mirra pace
}

var (
	agprAttribute = regexp.MustCompile(` "amdgpu-agpr-alloc"="[^"]*"`)
	leftToLLC     = regexp.MustCompile(`warning: .*\bllc\b.*`)
)

// race compiles the IR file f both ways.
func (c *comparison) race(ctx context.Context, f *file) error {
	text, err := files.Read(f.path)
	if err != nil {
		return err
	}
	if f.target, err = c.targetOfIR(f.path, text); err != nil {
		return err
	}
	theirs, err := c.bestOfLLC(ctx, f.target, text)
	if err != nil {
		return fmt.Errorf("LLVM's side: %w", err)
	}
	out, messages, err := execute(ctx, c.mirra, append([]string{"llc"}, raceArgs(f.target, f.path)...), "")
	if err != nil {
		return err
	}
	if warning := leftToLLC.FindString(messages); warning != "" { // that would be to mirra's credit
		return errors.New(warning)
	}
	ours, err := newAssembly(out, f.target).paces()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(theirs)) {
		own, ok := ours[name]
		if !ok {
			return fmt.Errorf("mirra's assembly lacks %s", name)
		}
		f.heats = append(f.heats, heat{f.path, name, theirs[name], own})
	}
	return nil
}

func raceArgs(target *isa.Target, input string, more ...string) []string {
	return append([]string{"-O3", "-mcpu=" + target.Name, input, "-o", "-"}, more...)
}

// targetOfIR takes the target from -mcpu, a target-cpu, or the name of the file's folder.
func (c *comparison) targetOfIR(path, text string) (*isa.Target, error) {
	ir, err := llvmir.Parse(diag.Source{Name: path, Text: text}, 0, len(text))
	if err != nil {
		return nil, err
	}
	cpu := c.cpu
	for _, f := range ir.Funcs {
		own, _ := f.Attr("target-cpu")
		cpu = cmp.Or(cpu, own)
	}
	target, ok := isa.Lookup(cmp.Or(cpu, filepath.Base(filepath.Dir(path))))
	if !ok {
		return nil, errors.New("it names no known target; pass -mcpu")
	}
	return target, nil
}

// bestOfLLC returns the pace of each function under one uninterrupted llc. With MFMAs,
// each gets the fastest of the three settings that people try.
func (c *comparison) bestOfLLC(ctx context.Context, target *isa.Target, text string) (map[string]pace, error) {
	type setting struct {
		text  string
		flags []string
	}
	settings := []setting{{text, nil}}
	if strings.Contains(text, "llvm.amdgcn.mfma") {
		agprForm := []string{"-amdgpu-mfma-vgpr-form=0"}
		settings = append(settings, setting{text, agprForm}, setting{agprAttribute.ReplaceAllString(text, ""), agprForm})
	}
	best := map[string]pace{}
	for _, s := range settings {
		out, _, err := execute(ctx, c.llc, raceArgs(target, "-", s.flags...), s.text)
		if err != nil {
			return nil, err
		}
		paces, err := newAssembly(out, target).paces()
		if err != nil {
			return nil, err
		}
		for name, p := range paces {
			if old, ok := best[name]; !ok || p.time < old.time {
				best[name] = p
			}
		}
	}
	return best, nil
}

func (a *assembly) paces() (map[string]pace, error) {
	paces := map[string]pace{}
	for name, fn := range a.Funcs {
		waves := 0
		if expression, isKernel := fn.Field("Occupancy"); isKernel {
			var err error
			if waves, err = a.Evaluate(expression); err != nil {
				return nil, err
			}
		}
		paces[name] = measurePace(fn.Code, a.Target, waves)
	}
	return paces, nil
}

// timeCompiles times `mirra llc` and one run of llc on an IR file.
func (c *comparison) timeCompiles(ctx context.Context, f *file) (speed, error) {
	args := raceArgs(f.target, f.path)
	var llvm, mirra []time.Duration
	for range c.runs {
		walls, err := timeEach(ctx, append([]string{c.llc}, args...), append([]string{c.mirra, "llc"}, args...))
		if err != nil {
			return speed{}, err
		}
		llvm = append(llvm, walls[0])
		mirra = append(mirra, walls[1])
	}
	return speed{llvm: cost{wall: median(llvm)}, mirra: cost{wall: median(mirra)}}, nil
}
