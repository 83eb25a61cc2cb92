package cli_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

// shell runs a script that must succeed in the workspace, and returns all that it prints.
func (w workspace) shell(script string, args ...string) string {
	w.Helper()
	cmd := exec.Command(llvmtest.Tool(w, "sh"), append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir = w.dir
	out, err := cmd.CombinedOutput()
	require.NoError(w, err, "%s\n%s", script, out)
	return string(out)
}

// disassemble returns the code for a target that a host object or program holds.
func (w workspace) disassemble(file, cpu string) string {
	w.Helper()
	return w.shell(`llvm-objdump-22 --offloading "$1" >/dev/null; llvm-objdump-22 -d "$1".*"$2"`, file, cpu)
}

func (w workspace) files() (names []string) {
	entries, err := os.ReadDir(w.dir)
	require.NoError(w, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

func newWrapWorkspace(t *testing.T) workspace {
	w := newClangWorkspace(t, "clang++", "lld", "clang-offload-bundler", "llvm-objdump")
	w.put("pin.h", "#if __has_builtin(__builtin_amdgcn_sched_vgpr)\n#define PIN __builtin_amdgcn_sched_vgpr\n#else\n#define PIN(x, reg) (x)\n#endif\n")
	w.put("app.hip", bareProgram)
	return w
}

// bareProgram has host and device code, and needs none of HIP's headers.
const bareProgram = `#include "pin.h"
struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
extern "C" __attribute__((global)) void scale(float *p, int i) {
  volatile float frame[25];
  frame[i] = 1;
  p[0] = PIN(p[__builtin_amdgcn_workitem_id_x()], 20) * frame[3];
}
int main(int argc, char **) { return PIN(argc, 3); }
`

var bareFlags = []string{"-nogpulib", "-nogpuinc", "-O2", "--offload-arch=gfx90a", "--offload-arch=gfx942"}

func wrapArgs(args ...string) []string {
	return slices.Concat([]string{"wrap", "clang++-22"}, bareFlags, args)
}

// hipToolchain returns the file with which CMake builds HIP, or skips the test.
func hipToolchain(t *testing.T) string {
	llvmtest.Tool(t, "cmake")
	llvmtest.Tool(t, "make")
	llvmtest.File(t, "/usr/include/hip/hip_runtime.h")
	return absolute(t, "../../../testdata/hip/debian12.cmake")
}

func TestCMakeProjectBuildsThroughWrap(t *testing.T) {
	toolchain := hipToolchain(t)
	w := newWrapWorkspace(t)
	out, err := exec.Command("go", "build", "-o", w.dir, "../../mirra").CombinedOutput()
	require.NoError(t, err, "%s", out)

	project := absolute(t, "testdata/wrap")
	w.shell(`export PATH="$PWD:$PATH"
		cmake -S "$1" -B build --toolchain "$2" -DCMAKE_BUILD_TYPE=Release \
		  -DCMAKE_HIP_ARCHITECTURES="gfx908;gfx90a" -DCMAKE_HIP_COMPILER_LAUNCHER="mirra;wrap"
		cmake --build build`, project, toolchain)
	assert.Equal(t, "8 1\n", w.shell("build/app"), "on the host the builtins return their values")
	for _, cpu := range []string{"gfx908", "gfx90a"} {
		code := w.disassemble("build/app", cpu)
		for _, load := range []string{
			"dwordx4 v[40:43]", "dwordx4 v[48:51]", "dwordx4 v[52:55]", "dwordx4 v[32:35]", "dwordx4 v[36:39]",
			"dword v20,", "dword v21,", "ushort v30,",
		} {
			assert.Contains(t, code, "global_load_"+load, cpu)
		}
	}
	dependencies := w.get("build/CMakeFiles/app.dir/app.hip.d")
	assert.Contains(t, dependencies, filepath.Join(project, "pin.h"))
	assert.Contains(t, dependencies, "hip_runtime.h")
	assert.NotContains(t, dependencies, "mirra-builtins")
}

func TestWrapWritesWhatTheCompilerWould(t *testing.T) {
	for name, tt := range map[string]struct {
		flags string
		same  string // a file that must have the same words
	}{
		"dependencies":      {"-c -MD -MP -MF app.d", "app.d"},
		"only dependencies": {"-MM -o app.d", "app.d"},
		"split DWARF":       {"-c -g -gsplit-dwarf", ""},
		"stack usage":       {"-c -fstack-usage", "app.su"},
		"device stack":      {"-S -fstack-usage --cuda-device-only", "app.su"},
		"saved stages":      {"-c -save-temps", ""},
		"database":          {"-c -MJ app.json", ""},
		"assembly":          {"-S", ""},
		"preprocessing":     {"-E -o app.ii", ""},
		"host only":         {"-c --cuda-host-only", ""},
		"library":           {"-shared -fPIC -no-hip-rt -o app.so", ""},
		"response file":     {"@flags", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWrapWorkspace(t)
			alone := workspace{t, t.TempDir()}
			w.put("flags", "-c -o 'an object.o'")
			require.NoError(t, os.CopyFS(alone.dir, os.DirFS(w.dir)))
			args := wrapArgs(append(strings.Fields(tt.flags), "app.hip")...)

			status, stdout, stderr := w.run("", args...)
			require.Zero(t, status, stderr)
			assert.Equal(t, alone.shell(`"$@"`, args[1:]...), stdout+stderr)
			assert.Equal(t, alone.files(), w.files())
			if tt.same != "" {
				words := func(w workspace) []string { return strings.Fields(strings.ReplaceAll(w.get(tt.same), "\\\n", "")) }
				assert.Equal(t, words(alone), words(w))
			}
			for _, name := range w.files() {
				assert.NotContains(t, w.get(name), "mirra-builtins", "%s names a temporary file", name)
			}
		})
	}
}

func TestWrapPinsUnderEachFlag(t *testing.T) {
	for _, flags := range []string{"-g -gsplit-dwarf", "-save-temps", "-O0 -g", "-std=c++11 -Weverything -Wno-c++98-compat", "-x hip"} {
		t.Run(flags, func(t *testing.T) {
			w := newWrapWorkspace(t)
			input := "app.hip"
			if flags == "-x hip" {
				input = "-"
			}
			status, _, stderr := w.run(bareProgram, wrapArgs(append(strings.Fields(flags), "-c", input, "-o", "app.o")...)...)
			require.Zero(t, status, stderr)
			assert.NotContains(t, stderr, "mirra")
			for _, cpu := range []string{"gfx90a", "gfx942"} {
				assert.Regexp(t, `_load_dword v20,`, w.disassemble("app.o", cpu))
			}
			if strings.Contains(flags, "split") {
				assert.Contains(t, w.get("app_gfx942.dwo"), "frame\x00")
			}
		})
	}
}

func TestWrapPassesOtherCommandsThrough(t *testing.T) {
	w := newWrapWorkspace(t)
	w.put("plain.c", "#ifdef __MIRRA__\n#error\n#endif\nint main(void) { return 0; }")
	w.succeed("", "wrap", "clang-22", "plain.c", "-o", "plain")
	w.shell("./plain")
	assert.Contains(t, w.succeed("", "wrap", "clang-22", "--version"), "clang version 22")
	assert.Equal(t, "7\n", w.succeed("N", "wrap", "clang-22", "-E", "-P", "-DN=7", "-"))

	w.shell(`printf '#!/bin/sh\necho "$@"; exit 5' > other; chmod +x other`)
	status, stdout, stderr := w.run("", "wrap", "./other", "-h", "--", "-save-temps", "a b")
	assert.Equal(t, []any{5, "-h -- -save-temps a b\n", ""}, []any{status, stdout, stderr})
}

func TestWrapRefusals(t *testing.T) {
	w := newWrapWorkspace(t)
	w.shell(`printf '#!/bin/sh\necho "AMD clang version 19.0.0git" >&2' > old; chmod +x old`)
	assert.Contains(t, w.fail("", "wrap", "./old", "-c", "app.hip"), "./old is clang 19.0.0git, but mirra compiles device code only with LLVM 22")
	assert.Contains(t, w.fail("", "wrap", "./absent", "-c", "app.hip"), "cannot run ./absent: no such file")

	for _, flag := range []string{"-fgpu-rdc", "--offload-new-driver"} {
		assert.Contains(t, w.fail("", wrapArgs("-c", flag, "app.hip")...), "app.hip:7:10: error: with "+flag)
		assert.Contains(t, w.fail("", wrapArgs("-c", flag, "-save-temps", "app.hip")...), "error: with "+flag)
	}
	w.put("broken.hip", strings.Replace(bareProgram, "frame[i]", "frame[j]", 1))
	assert.Regexp(t, `(?s)^broken.hip:6:9: error: use of undeclared.*1 error generated when compiling for gfx90a.\n$`, w.fail("", wrapArgs("-c", "broken.hip")...))
	assert.Contains(t, w.fail("", slices.Insert(wrapArgs("-c", "app.hip"), 1, "-max-vgprs=16")...), "app.hip:7:10: error: strict hint to v20")
	assert.NotContains(t, w.files(), "app.o")

	w.put("pin.h", "#define PIN(x, reg) (x)")
	w.succeed("", wrapArgs("-c", "-fgpu-rdc", "app.hip")...)
	assert.Contains(t, w.get("app.o"), "BC\xc0\xde", "without hints the linker gets bitcode")
}

func TestCCPointsToWrapForAProgram(t *testing.T) {
	w := newWrapWorkspace(t)
	args := slices.Concat([]string{"cc", "app.hip"}, bareFlags)
	assert.Contains(t, w.fail("", append(args, "-o", "app")...), "mirra wrap")
	assert.Contains(t, w.fail("", args...), "mirra wrap")
	w.succeed("", append(args, "-o", "app.hsaco")...)
}

func TestAFixtureMayNotRunWrap(t *testing.T) {
	w := newWorkspace(t)
	status, stdout, _ := w.run("", "test", w.put("k.mir", "# RUN: mirra wrap true\n"))
	assert.NotZero(t, status)
	assert.Contains(t, stdout, "may not run mirra wrap")
}
