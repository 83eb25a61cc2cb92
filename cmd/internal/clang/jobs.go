package clang

import (
	"slices"
	"strings"
)

// A job is one command that clang's driver would run: a program and its arguments.
type job []string

// parseJobs reads what clang -### prints: a line of quoted words for each job,
// among other lines, which it returns too.
func parseJobs(listing string) (jobs []job, other []string) {
	for listing != "" {
		var j job
		for strings.HasPrefix(listing, ` "`) {
			var word strings.Builder
			i := 2
			for ; i < len(listing) && listing[i] != '"'; i++ {
				if listing[i] == '\\' && i+1 < len(listing) {
					i++
				}
				word.WriteByte(listing[i])
			}
			j, listing = append(j, word.String()), listing[min(i+1, len(listing)):]
		}
		var line string
		if line, listing, _ = strings.Cut(listing, "\n"); j != nil {
			jobs = append(jobs, j)
		} else {
			other = append(other, line)
		}
	}
	return jobs, other
}

func (j job) isCompiler() bool { return len(j) > 1 && j[1] == "-cc1" }

// input returns the source of a compiler job.
func (j job) input() string { return j[len(j)-1] }

// values returns the word after each use of a flag.
func (j job) values(flag string) (values []string) {
	for i := 1; i+1 < len(j); i++ {
		if j[i] == flag {
			i++
			values = append(values, j[i])
		}
	}
	return values
}

// value returns the word after the last use of a flag, or "".
func (j job) value(flag string) string {
	if all := j.values(flag); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// without drops flags, and the word after each.
func (j job) without(flags ...string) (rest job) {
	for i := 0; i < len(j); i++ {
		if slices.Contains(flags, j[i]) {
			i++
		} else {
			rest = append(rest, j[i])
		}
	}
	return rest
}

// redirect passes each file that the job writes through rename.
func (j job) redirect(rename func(string) string) job {
	j = slices.Clone(j)
	for i := 1; i < len(j); i++ {
		if name, ok := strings.CutPrefix(j[i], "-output="); ok {
			j[i] = "-output=" + rename(name)
		} else if j[i-1] == "-o" || j[i-1] == "-dependency-file" {
			j[i] = rename(j[i])
		}
	}
	return j
}

// action returns the flag that makes a compiler job generate code or IR, or "".
func (j job) action() string {
	for _, arg := range j {
		if j.isCompiler() && slices.Contains([]string{"-S", "-emit-obj", "-emit-llvm", "-emit-llvm-bc"}, arg) {
			return arg
		}
	}
	return ""
}

// isOutputForm reports whether arg belongs only to the job's own kind of output.
func (j job) isOutputForm(arg string) bool { return arg == j.action() || arg == "-emit-llvm-uselists" }

// level returns the job's -O flag. Only OpenCL is optimized without one.
func (j job) level() string {
	for _, arg := range slices.Backward(j) {
		if len(arg) <= len("-Ofast") && strings.HasPrefix(arg, "-O") {
			return arg
		}
	}
	if strings.HasPrefix(j.value("-x"), "cl") && !slices.Contains(j, "-cl-opt-disable") {
		return "-O2"
	}
	return "-O0"
}

// llcFlags returns what makes llc generate code as the job would.
func (j job) llcFlags() []string {
	level := j.level()
	switch level {
	case "-Os", "-Oz":
		level = "-O2"
	case "-O", "-Og":
		level = "-O1"
	case "-Ofast":
		level = "-O3"
	}
	flags := append([]string{level}, j.values("-mllvm")...)
	if features := j.values("-target-feature"); len(features) > 0 {
		flags = append(flags, "-mattr="+strings.Join(features, ","))
	}
	same := map[string]string{
		"-ffunction-sections": "-function-sections", "-fdata-sections": "-data-sections", "-faddrsig": "-addrsig",
		"-fno-verbose-asm": "-asm-verbose=0", "-fstack-size-section": "-stack-size-section",
		"-ffp-contract=fast": "-fp-contract=fast", "-ffp-contract=off": "-fp-contract=off",
	}
	for _, arg := range j {
		if flag, ok := same[arg]; ok {
			flags = append(flags, flag)
		} else if strings.HasPrefix(arg, "-Rpass") { // -Rpass-analysis=x is -pass-remarks-analysis=x
			flags = append(flags, "-pass-remarks"+arg[len("-Rpass"):])
		}
	}
	return flags
}
