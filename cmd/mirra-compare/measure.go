package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/files"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
)

// A file is one input, and what was measured on it.
type file struct {
	path      string
	repaired  string // the path of a copy that llc can read, if it cannot read the file
	target    *isa.Target
	instrs    int
	functions []function
	heats     []heat // in the place of functions, for IR
	speed     speed
	refusal   error // why it is in no figure
}

// A function is compiled by both sides.
type function struct {
	path, name  string
	llvm, mirra figures
}

// llcArgs resumes llc at its allocator. That is also the last pass from which it
// can finish mirra's output. With IPRA, callees would save fewer registers than
// callers in the MIR assume.
func llcArgs(target *isa.Target, more ...string) []string {
	return append([]string{"-mcpu=" + target.Name, "-x=mir", "-start-before=greedy", "-enable-ipra=0"}, more...)
}

func allocArgs(f *file, more ...string) []string {
	return append([]string{"alloc", "-mcpu=" + f.target.Name, f.path}, more...)
}

// measureCode compiles f with each allocator, and reads the two assemblies.
func (c *comparison) measureCode(ctx context.Context, f *file) error {
	text, err := files.Read(f.path)
	if err != nil {
		return err
	}
	input, err := mir.Parse(diag.Source{Name: f.path, Text: text}, mir.Options{CPU: c.cpu})
	if err != nil || len(input.Funcs) == 0 {
		return err
	}
	f.target = input.Funcs[0].Target
	allocated, _, err := execute(ctx, c.mirra, allocArgs(f), "")
	if err != nil {
		return err
	}
	if err := checkAllocated(allocated, f.target); err != nil {
		return err
	}
	if err := input.RepairForResume(); err != nil {
		return err
	}
	driver.Repair(input)
	readable := input.String()
	if readable != text && c.speed {
		if err := c.keepRepaired(f, readable); err != nil {
			return err
		}
	}
	var sides [2]*assembly
	for i, text := range []string{readable, allocated} {
		args := llcArgs(f.target, "-o", "-")
		if i == 1 {
			args = append(args, "-verify-machineinstrs")
		}
		out, _, err := execute(ctx, c.llc, args, text)
		if err != nil {
			return fmt.Errorf("%s: %w", []string{"LLVM's side", "mirra's side"}[i], err)
		}
		sides[i] = newAssembly(out, f.target)
	}
	for _, fn := range input.Funcs {
		own := ownAccesses(fn)
		measured := function{path: f.path, name: fn.Name}
		if measured.llvm, err = sides[0].figures(fn.Name, own); err != nil {
			return err
		}
		if measured.mirra, err = sides[1].figures(fn.Name, own); err != nil {
			return err
		}
		f.functions = append(f.functions, measured)
		for _, b := range fn.Blocks {
			for _, in := range b.Instrs {
				if in.Op != mir.Comment {
					f.instrs++
				}
			}
		}
	}
	return nil
}

func (c *comparison) keepRepaired(f *file, text string) error {
	out, err := os.CreateTemp(c.temp, "*.mir")
	if err != nil {
		return err
	}
	f.repaired = out.Name()
	_, err = out.WriteString(text)
	return errors.Join(err, out.Close())
}

// checkAllocated refuses MIR with virtual registers, which llc would allocate
// itself, to mirra's credit.
func checkAllocated(text string, target *isa.Target) error {
	m, err := mir.Parse(diag.Source{Name: "mirra's output", Text: text}, mir.Options{CPU: target.Name})
	if err != nil {
		return err
	}
	isVirtual := func(o mir.Operand) bool { return o.Kind == mir.Virtual }
	for _, f := range m.Funcs {
		for _, b := range f.Blocks {
			if slices.ContainsFunc(b.Instrs, func(in *mir.Instr) bool { return slices.ContainsFunc(in.Ops, isVirtual) }) {
				return fmt.Errorf("mirra left virtual registers in %s", f.Name)
			}
		}
	}
	return nil
}

// execute runs a program to its end. An error quotes its most telling line.
func execute(ctx context.Context, program string, args []string, input string) (stdout, stderr string, err error) {
	var out, messages strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &out, &messages
	cmd.Env = append(cmd.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
	if err := cmd.Run(); err != nil {
		lines := strings.Split(strings.TrimSpace(messages.String()), "\n")
		telling := slices.IndexFunc(lines, func(line string) bool {
			return strings.Contains(strings.ToLower(line), "error") || strings.Contains(line, "Bad machine code")
		})
		return "", "", fmt.Errorf("%s failed (%w): %s", filepath.Base(program), err, lines[max(telling, 0)])
	}
	return out.String(), messages.String(), nil
}
