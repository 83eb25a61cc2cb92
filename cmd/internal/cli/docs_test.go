package cli_test

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

func readPage(t *testing.T, name string) string {
	page, err := os.ReadFile("../../../docs/" + name + ".md")
	require.NoError(t, err)
	return strings.ReplaceAll(string(page), "\r", "")
}

// A page's sh blocks are run in turn, and each text block must be in what the
// one before it printed.
func TestCommandsInTheDocsRun(t *testing.T) {
	t.Parallel()
	shell, bin := llvmtest.Tool(t, "sh"), t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, "../../mirra", "../../mirra-compare").CombinedOutput()
	require.NoError(t, err, "%s", out)

	for name, tools := range map[string][]string{
		"walkthrough": {"clang++", "clang-offload-bundler", "clang", "llc", "opt", "lld", "llvm-objdump"}, "commands": {"llc"}, "run": {"llc"},
		"budgets": nil, "checker": nil, "scheduling": nil,
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorkspace(t, tools...)
			env := append(os.Environ(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
			if name == "walkthrough" {
				env = append(env, "CMAKE_TOOLCHAIN_FILE="+hipToolchain(t))
			}
			blocks := regexp.MustCompile("(?s)```(sh|text)\n(.*?)```").FindAllStringSubmatch(readPage(t, name), -1)
			require.NotEmpty(t, blocks)
			var out []byte
			var err error
			for i, block := range blocks {
				if block[1] == "text" {
					assert.Contains(t, strings.Join(strings.Fields(string(out)), " "), strings.Join(strings.Fields(block[2]), " "))
					continue
				}
				cmd := exec.Command(shell, "-ec", block[2])
				cmd.Dir, cmd.Env = w.dir, env
				out, err = cmd.CombinedOutput()
				shownToFail := i+1 < len(blocks) && strings.Contains(blocks[i+1][2], "error:")
				require.Equal(t, shownToFail, err != nil, "%s\n%s", block[2], out)
			}
		})
	}
}

func TestEveryFlagIsInTheReference(t *testing.T) {
	w, page := newWorkspace(t), readPage(t, "commands")
	for _, command := range []string{"alloc", "explain", "check", "run", "pressure", "budget", "llc", "opt", "cc", "wrap", "test", "reduce"} {
		flags := regexp.MustCompile(`(?m)^   --?([\w-]+)`).FindAllStringSubmatch(w.succeed("", "help", command), -1)
		require.NotEmpty(t, flags)
		for _, flag := range flags {
			assert.True(t, regexp.MustCompile("`-"+flag[1]+"[`= ]").MatchString(page), "-%s of %s", flag[1], command)
		}
	}
}
