// Package triton_test tests mirra_triton.py, the hook for Triton.
package triton_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/mirra-project/mirra/isa/llvmtest"
)

func TestHookSendsKernelsThroughMirra(t *testing.T) {
	llvmtest.Tool(t, "llc-22")
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	environment := filepath.Join(cache, "triton-3.6.0") // where .ci/run installs it
	llvmtest.File(t, filepath.Join(environment, "lib/python3.13/site-packages/triton"))

	bin := t.TempDir()
	out, err := exec.Command("go", "build", "-o", bin, "../mirra").CombinedOutput()
	require.NoError(t, err, "%s", out)

	var messages strings.Builder
	python := exec.Command(filepath.Join(environment, "bin/python"), "-B", "testdata/compile.py")
	python.Env = append(os.Environ(), "PYTHONPATH=.", "TRITON_CACHE_DIR="+t.TempDir(), "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	python.Stderr = &messages
	out, err = python.Output()
	require.NoError(t, err, messages.String())
	var kernels map[string]struct{ Name, Assembly, Object, Error string }
	require.NoError(t, json.Unmarshal(out, &kernels))

	const pastTheCeiling = `\bv\[?(2[4-9]|[3-9]\d)\b`
	assert.Regexp(t, pastTheCeiling, kernels["plain"].Assembly)
	capped := kernels["capped"]
	assert.Contains(t, capped.Assembly, "v_mfma", capped.Error)
	assert.NotRegexp(t, pastTheCeiling, capped.Assembly, "not the kernel that Triton has in its cache")
	assert.Equal(t, "matmul", capped.Name)
	assert.Equal(t, "ELF", capped.Object)

	assert.Regexp(t, `compile.py:\d+:\d+: error: strict hint to v42 cannot hold`, kernels["refused"].Error)
	assert.Regexp(t, `v_mul_f32\S* v\d+, v42, v42`, kernels["pinned"].Assembly)
}
