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

// isDevice reports whether j compiles for the GPU.
func (j job) isDevice() bool {
	return j.isCompiler() && strings.HasPrefix(j.value("-triple"), "amdgcn")
}

// isHost reports whether j compiles the host's side of a HIP file.
func (j job) isHost() bool {
	return j.isCompiler() && strings.HasPrefix(j.value("-aux-triple"), "amdgcn")
}

// preprocesses reports whether a compiler job's input is source that may include headers.
func (j job) preprocesses() bool {
	language := j.value("-x")
	return language != "ir" && !strings.HasSuffix(language, "cpp-output") && !strings.HasPrefix(language, "assembler")
}

// isSavedParse reports whether j writes the unoptimized IR that -save-temps keeps for a later job.
func (j job) isSavedParse() bool {
	savesTemps := slices.ContainsFunc(j, func(arg string) bool { return strings.HasPrefix(arg, "-save-temps") })
	return savesTemps && slices.Contains(j, "-disable-llvm-passes")
}

// defersCode returns the flag, if any, for which a job's IR goes to the linker.
func (j job) defersCode() string {
	for _, flag := range []string{"-fgpu-rdc", "-flto", "--offload-new-driver"} {
		if slices.ContainsFunc(j, func(arg string) bool { return strings.HasPrefix(arg, flag) }) {
			return flag
		}
	}
	return ""
}

// dependsOn reports whether j names a file that an earlier job writes.
func (j job) dependsOn(earlier job) bool {
	reports := append(earlier.values("-stack-usage-file"), earlier.values("-split-dwarf-output")...)
	written := append(earlier.outputs(), reports...)
	return j.hasAny(slices.DeleteFunc(written, func(name string) bool { return name == "-" })...)
}

func (j job) hasAny(words ...string) bool {
	return slices.ContainsFunc(j, func(arg string) bool { return slices.Contains(words, arg) })
}

// with adds flags to a compiler job, where they override its own. Its last
// words are "-x LANGUAGE INPUT".
func (j job) with(flags ...string) job { return slices.Insert(slices.Clone(j), len(j)-3, flags...) }

// toText makes a compiler job print LLVM IR in the place of its output.
func (j job) toText() job {
	ownForm := []string{j.action(), "-emit-llvm-uselists"}
	rest := slices.DeleteFunc(j.without("-o"), func(arg string) bool { return slices.Contains(ownForm, arg) })
	return rest.with("-emit-llvm", "-o", "-")
}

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

// outputs returns the names that redirect would change.
func (j job) outputs() (names []string) {
	j.redirect(func(name string) string {
		names = append(names, name)
		return name
	})
	return names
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
