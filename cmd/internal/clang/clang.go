// Package clang compiles HIP and OpenCL device code that uses the hint builtins.
//
// Clang's driver says which jobs the flags ask for. The job that compiles is
// split in three: clang parses, clang optimizes with the hints as inline assembly,
// and package compile generates code. Other jobs, such as linking, run as they are.
package clang

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/mirra-project/mirra/cmd/internal/driver"
	"github.com/mirra-project/mirra/cmd/internal/llvm"
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/diag"
)

//go:embed builtins.h
var builtins string

// headerName is what the header calls itself, in messages and line markers.
const headerName = `"<mirra builtins>"`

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

// A build holds the state of one Request.
type build struct {
	Request
	tools  *llvm.Tools
	temp   string   // a folder for what passes between jobs
	finals []string // the user's names for the files that are called out0, out1... there
}

// Run runs a request, and returns the files that clang would have written.
func Run(ctx context.Context, r Request) (outputs []Output, err error) {
	err = r.withJobs(ctx, func(b *build, jobs []job, printed string) error {
		for _, j := range jobs {
			out, err := b.run(ctx, j.redirect(b.hold))
			if printed += out; err != nil {
				return err
			}
		}
		if printed != "" {
			outputs = append(outputs, Output{"-", b.withoutHeader(printed)})
		}
		for i, name := range b.finals {
			data, err := os.ReadFile(b.held(i))
			if err != nil {
				return err
			}
			outputs = append(outputs, Output{name, b.withoutHeader(string(data))})
		}
		return nil
	})
	return outputs, err
}

// Prepare returns the module that Run would allocate. The request must compile
// one file for one target.
func Prepare(ctx context.Context, r Request) (unit *driver.Unit, err error) {
	r.Flags = append(slices.Clip(r.Flags), "-S")
	err = r.withJobs(ctx, func(b *build, jobs []job, _ string) error {
		if len(jobs) != 1 || jobs[0].action() == "" {
			return errors.New("the flags must compile one file for one target")
		}
		j := jobs[0].redirect(b.hold)
		in, err := b.toIR(ctx, j, true)
		if err == nil {
			unit, err = driver.Prepare(ctx, in, b.options(j))
		}
		return err
	})
	return unit, err
}

func (r Request) withJobs(ctx context.Context, work func(b *build, jobs []job, printed string) error) error {
	temp, err := os.MkdirTemp("", "mirra-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(temp) }()
	b := &build{Request: r, tools: r.Options.Tools}
	if b.temp, err = filepath.Abs(temp); err != nil {
		return err
	}
	if err := os.WriteFile(b.header(), []byte(builtins), 0o600); err != nil {
		return err
	}
	env := []string{"TMPDIR=" + b.temp, "TMP=" + b.temp, "TEMP=" + b.temp}
	printed, listing, err := b.tools.Capture(ctx, llvm.Command{Tool: "clang", Args: append([]string{"-###"}, r.driverArgs()...), Env: env})
	jobs, other := parseJobs(listing)
	other = slices.DeleteFunc(other, func(line string) bool {
		return !strings.Contains(line, "warning:") && !strings.Contains(line, "error:")
	})
	messages := strings.Join(append(other, ""), "\n")
	if failure, ok := errors.AsType[*llvm.Failure](err); ok && messages != "" {
		failure.Message = messages
	}
	if err != nil {
		return err
	}
	if slices.Contains(r.Flags, "-###") || len(jobs) == 0 {
		messages, jobs = listing, nil
	}
	b.tools.Forward(messages)
	for i, j := range jobs {
		if !j.isCompiler() {
			continue
		}
		if !strings.HasPrefix(j.value("-triple"), "amdgcn") {
			return fmt.Errorf("mirra compiles AMDGPU device code only, and these flags ask for %s", j.value("-triple"))
		}
		if !strings.Contains(b.source(j).Text, headerName) { // what -E wrote has the header already
			jobs[i] = slices.Insert(j, 2, "-include", b.header())
		}
	}
	return work(b, jobs, printed)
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

// driverArgs completes the flags for device code. -mcpu and --offload-arch stand
// for each other.
func (r Request) driverArgs() []string {
	hasHIPName := func(name string) bool { return filepath.Ext(name) == ".hip" }
	isHIP := Language(r.Flags) == "hip" || Language(r.Flags) == "" && slices.ContainsFunc(r.Inputs, hasHIPName)
	var args []string
	if cpu := r.Options.CPU; isHIP {
		if args = []string{"--cuda-device-only"}; cpu != "" {
			args = append(args, "--offload-arch="+cpu)
		}
	} else {
		if args = []string{"--target=amdgcn-amd-amdhsa"}; r.Options.Triple != "" {
			args = []string{"--target=" + r.Options.Triple}
		}
		if cpu != "" {
			args = append(args, "-mcpu="+cpu)
		}
	}
	for _, flag := range r.Flags {
		if arch, ok := strings.CutPrefix(flag, "--offload-arch="); ok && !isHIP {
			flag = "-mcpu=" + arch
		}
		args = append(args, flag)
	}
	for _, name := range r.Inputs {
		if name != "-" && strings.ContainsAny(name[:min(1, len(name))], "-@") { // not a flag or a response file
			name = "." + string(filepath.Separator) + name
		}
		args = append(args, name)
	}
	return args
}

func (b *build) header() string { return filepath.Join(b.temp, "mirra-builtins.h") }

// withoutHeader takes the header's path, which is about to go, out of a
// dependency file or preprocessed text.
func (b *build) withoutHeader(data string) string {
	name := strings.ReplaceAll(b.header(), " ", `\ `)
	return strings.NewReplacer(strconv.Quote(b.header()), headerName, "\n"+name+":\n", "\n", " "+name, "").Replace(data)
}

func (b *build) held(i int) string { return filepath.Join(b.temp, "out"+strconv.Itoa(i)) }

// hold keeps a final output in the folder, so that a failure leaves the user's
// file untouched.
func (b *build) hold(name string) string {
	if strings.HasPrefix(name, b.temp) {
		return name
	}
	b.finals = append(b.finals, name)
	return b.held(len(b.finals) - 1)
}

func (b *build) run(ctx context.Context, j job) (printed string, err error) {
	action := j.action()
	if action == "" && j.isCompiler() {
		return b.parse(ctx, j)
	} else if action == "" {
		return b.tools.Run(ctx, llvm.Command{Tool: j[0], Args: j[1:], Stdin: b.Stdin})
	}
	var data string
	if strings.HasPrefix(action, "-emit-llvm") {
		data, err = b.emitIR(ctx, j)
	} else if in, irErr := b.toIR(ctx, j, true); irErr != nil {
		err = irErr
	} else {
		data, err = driver.Compile(ctx, in, b.options(j))
	}
	if err != nil {
		return "", err
	}
	return "", os.WriteFile(j.value("-o"), []byte(data), 0o600)
}

func (b *build) options(j job) driver.Options {
	opt := b.Options
	if slices.Contains(j, "-w") {
		opt.Warn = func(...*diag.Diagnostic) {}
	}
	opt.CPU, opt.Triple, opt.FileType = j.value("-target-cpu"), j.value("-triple"), "asm"
	if opt.Flags = append(j.llcFlags(), opt.Flags...); j.action() == "-emit-obj" {
		opt.FileType = "obj"
	}
	if keep := opt.Keep; keep != nil {
		opt.Keep = func(name, text string) error { return keep(stem(j)+"."+name, text) }
	}
	return opt
}

// stem names the kept stages of a job: kernel-gfx90a.
func stem(j job) string {
	name := filepath.Base(j.value("-main-file-name"))
	return strings.TrimSuffix(name, filepath.Ext(name)) + "-" + j.value("-target-cpu")
}

// checkAGPRs rejects the AGPR builtin, strict or not, on a target without them.
func checkAGPRs(cpu string, in driver.Input) error {
	target, known := isa.Lookup(cpu)
	for _, h := range in.Hints {
		if known && target.Regs[h.Bank] == 0 {
			return diag.Errorf(h.Pos, "'__builtin_amdgcn_sched_agpr' needs target feature mai-insts: %s has no AGPRs", cpu)
		}
	}
	return nil
}
