// Package clang compiles HIP and OpenCL code that uses the hint builtins.
//
// Clang's driver says which jobs the flags ask for. A job that compiles device code
// is split in three: clang parses, clang optimizes with the hints as inline assembly,
// and package driver generates code. Other jobs, such as linking, run as they are.
//
// Run compiles device code alone. Wrap stands in for the whole compiler.
package clang

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
)

// A Request is one command line of clang's.
type Request struct {
	Flags  []string
	Inputs []string
	Stdin  string // the input named "-"
	// Options are for code generation. The jobs supply llc's flags.
	Options driver.Options
}

// An Output is a file to write. "-" is standard output.
type Output struct{ Name, Data string }

// Run runs a request, and returns the files that clang would have written.
func Run(ctx context.Context, r Request) ([]Output, error) {
	b, err := newBuild(r)
	if err != nil {
		return nil, err
	}
	defer b.close()
	p, err := b.planDeviceCode(ctx)
	if err != nil {
		return nil, err
	}
	if b.asksForExecutable(p.jobs) {
		return nil, hostCodeError("would drop main")
	}

	// The outputs wait in the build's folder, so that a failure leaves the user's files untouched.
	var outputs []Output
	held := func(i int) string { return filepath.Join(b.temp, "out"+strconv.Itoa(i)) }
	for i, j := range p.jobs {
		p.jobs[i] = j.redirect(func(name string) string {
			if strings.HasPrefix(name, b.temp) {
				return name
			}
			outputs = append(outputs, Output{Name: name})
			return held(len(outputs) - 1)
		})
	}
	printed, err := b.runAll(ctx, p.jobs)
	if err != nil {
		return nil, err
	}
	for i := range outputs {
		data, err := os.ReadFile(held(i))
		if err != nil {
			return nil, err
		}
		outputs[i].Data = string(data)
	}
	if printed = p.printed + printed; printed != "" {
		outputs = slices.Insert(outputs, 0, Output{"-", printed})
	}
	return outputs, nil
}

// Inspect gives use the IR that Run would compile, and its options. The IR knows the
// source's variables. The request must compile one file for one target.
func Inspect(ctx context.Context, r Request, use func(driver.Input, driver.Options) error) error {
	r.Flags = append(slices.Clip(r.Flags), "-S")
	b, err := newBuild(r)
	if err != nil {
		return err
	}
	defer b.close()
	p, err := b.planDeviceCode(ctx)
	if err != nil {
		return err
	}
	if len(p.jobs) != 1 || p.jobs[0].action() == "" {
		return errors.New("the flags must compile one file for one target")
	}
	t := b.newTask(p.jobs[0].without("-dependency-file"), r.Options.Tools)
	defer t.report()
	defer t.tools.Close()
	in, err := t.toIR(ctx, withVariables)
	if err != nil {
		return err
	}
	return use(in, t.options())
}

// planDeviceCode asks clang's driver for the jobs of a request to Run or Inspect.
func (b *build) planDeviceCode(ctx context.Context) (plan, error) {
	tools := b.Options.Tools
	tools.Preload("clang", 1) // for the first job
	if slices.Contains(b.Flags, "-cc1") {
		return b.planFrontEnd(ctx)
	}
	p, err := b.plan(ctx, "clang", b.driverArgs())
	if err != nil {
		return p, err
	}
	if slices.Contains(b.Flags, "-###") || len(p.jobs) == 0 {
		tools.Forward(p.listing)
		p.jobs = nil
		return p, nil
	}
	tools.Forward(p.messages)
	for _, j := range p.jobs {
		if j.isCompiler() && !j.isDevice() {
			return p, hostCodeError("these flags ask for " + j.value("-triple"))
		}
	}
	return p, nil
}

func hostCodeError(problem string) error {
	return fmt.Errorf(`mirra cc compiles AMDGPU device code only, and %s; `+
		`"mirra wrap clang++ ..." builds host code too`, problem)
}

// asksForExecutable reports whether the user expects a program rather than a code
// object: a HIP source defines main, and the output is linked and named like one.
func (b *build) asksForExecutable(jobs []job) bool {
	deviceOnly := []string{"-c", "-S", "--cuda-device-only", "--offload-device-only", "--no-gpu-bundle-output"}
	if job(b.Flags).hasAny(deviceOnly...) {
		return false
	}
	output := append(job{"clang"}, b.Flags...).value("-o")
	if output == "-" || !slices.Contains([]string{"", ".out", ".exe"}, filepath.Ext(output)) {
		return false
	}
	definesMain := regexp.MustCompile(`\b(int|auto)\s+main\s*\(`)
	return slices.ContainsFunc(jobs, func(j job) bool {
		return j.action() == "-emit-obj" && j.value("-x") == "hip" && definesMain.MatchString(b.source(j).Text)
	})
}

// Language returns the value of the last -x among clang's flags, or "".
func Language(flags []string) (language string) {
	for i, flag := range flags {
		if flag == "-x" && i+1 < len(flags) {
			language = flags[i+1]
		} else if joined, ok := strings.CutPrefix(flag, "-x"); ok {
			language = joined
		}
	}
	return language
}

// namesHIP reports whether flags and inputs say that some input is HIP.
func namesHIP(flags, inputs []string) bool {
	if language := Language(flags); language != "" {
		return language == "hip"
	}
	return slices.ContainsFunc(inputs, func(name string) bool { return filepath.Ext(name) == ".hip" })
}

// driverArgs completes the flags for device code. -mcpu and --offload-arch stand
// for each other.
func (r Request) driverArgs() []string {
	isHIP := namesHIP(r.Flags, r.Inputs)
	first, cpuFlag := "--cuda-device-only", "--offload-arch="
	if !isHIP {
		first, cpuFlag = "--target="+cmp.Or(r.Options.Triple, "amdgcn-amd-amdhsa"), "-mcpu="
	}
	args := []string{first}
	if r.Options.CPU != "" {
		args = append(args, cpuFlag+r.Options.CPU)
	}
	for _, flag := range r.Flags {
		if arch, ok := strings.CutPrefix(flag, "--offload-arch="); ok {
			flag = cpuFlag + arch
		}
		args = append(args, flag)
	}
	for _, name := range r.Inputs {
		if name != "-" && strings.IndexAny(name, "-@") == 0 { // not a flag or a response file
			name = "." + string(filepath.Separator) + name
		}
		args = append(args, name)
	}
	return args
}
