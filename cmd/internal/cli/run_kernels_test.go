package cli_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// buffers runs a kernel, and returns what its buffers hold afterwards.
func (w workspace) buffers(args ...string) [][]float64 {
	w.Helper()
	var report struct {
		Functions []struct{ Buffers [][]float64 }
	}
	require.NoError(w, json.Unmarshal([]byte(w.succeed("", append([]string{"run", "-format=json"}, args...)...)),
		&report))
	require.Len(w, report.Functions, 1)
	return report.Functions[0].Buffers
}

// bufferArg passes numbers through a file.
func bufferArg[T any](w workspace, kind, name string, numbers []T) string {
	return fmt.Sprintf("-arg=%s[%d]:@%s", kind, len(numbers), w.put(name, fmt.Sprint(numbers)))
}

// eighths returns numbers from -1 to 1 whose products and sums are exact in f32.
func eighths(count int, seed uint64) []float64 {
	random := rand.New(rand.NewPCG(seed, 0))
	numbers := make([]float64, count)
	for i := range numbers {
		numbers[i] = float64(random.IntN(17)-8) / 8
	}
	return numbers
}

func dot(a, b []float64) (sum float64) {
	for i := range a {
		sum += a[i] * b[i]
	}
	return sum
}

// A kernelTest runs a kernel with some more flags, and checks what it stores.
type kernelTest func(w workspace, run func(args ...string) [][]float64)

// The runs with llc's allocator vouch for the simulator, and the others then for mirra.
func TestKernelsMatchGo(t *testing.T) {
	t.Parallel()
	for _, k := range []struct {
		file, cpu, tight string
		test             kernelTest
	}{
		{"gemm_mfma_gfx90a", "gfx90a", "-max-vgprs=48", testMFMAProduct},
		{"gemm_wmma_gfx1250", "gfx1250", "-max-vgprs=256", testWMMAProduct},
		{"attention_gfx90a", "gfx90a", "-max-vgprs=32 -max-agprs=16", testAttention},
		{"reduce_divergent", "gfx90a", "-max-vgprs=6", testReduction(64)},
		{"reduce_divergent", "gfx1250", "-max-vgprs=6", testReduction(32)},
	} {
		for name, flags := range map[string]string{
			"hinted": "", "unhinted": "-DSCHED_NONE", "tight": "-DSCHED_NONE " + k.tight, "llvm": "-allocator=llvm",
		} {
			t.Run(k.file+"/"+k.cpu+"/"+name, func(t *testing.T) {
				w := newClangWorkspace(t)
				source := absolute(t, "../../../testdata/kernels/"+k.file+".hip")
				common := append(strings.Fields(flags), source, "--offload-arch="+k.cpu, "-nogpulib", "-nogpuinc",
					"-O3")
				k.test(w, func(args ...string) [][]float64 { return w.buffers(append(args, common...)...) })
			})
		}
	}
}

func testMFMAProduct(w workspace, run func(args ...string) [][]float64) {
	const m, n, k = 256, 256, 64
	a, b := eighths(m*k, 1), eighths(n*k, 2)
	var want []float64
	for row := range slices.Chunk(a, k) {
		for column := range slices.Chunk(b, k) {
			want = append(want, dot(row, column))
		}
	}
	got := run("-threads=256", "-groups=2", bufferArg(w, "f16", "a", a), bufferArg(w, "f16", "b", b),
		fmt.Sprintf("-arg=f32[%d]:0", m*n), fmt.Sprint("-arg=u32:", n), fmt.Sprint("-arg=u32:", k))
	assert.True(w, slices.Equal(want, got[2]), "the product differs")
}

func testWMMAProduct(w workspace, run func(args ...string) [][]float64) {
	const rows, columns, steps, fragment = 8, 6, 4, 32 * 16
	a, b := eighths((steps+1)*rows*fragment, 1), eighths((steps+1)*columns*fragment, 2)
	// Threads i and i+16 of a fragment each hold half of row i.
	row := func(matrix []float64, index, i int) []float64 {
		f := matrix[index*fragment:]
		return slices.Concat(f[16*i:][:16], f[16*(i+16):][:16])
	}
	want := make([]float64, rows*columns*32*8)
	for at := range want {
		tile, thread := at/256, at/8%32
		i, j := thread/16*8+at%8, thread%16
		for step := range steps {
			want[at] += dot(row(a, step*rows+tile/columns, i), row(b, step*columns+tile%columns, j))
		}
	}
	got := run(bufferArg(w, "f16", "a", a), bufferArg(w, "f16", "b", b),
		fmt.Sprintf("-arg=f32[%d]:0", len(want)), "-arg=u32:1", fmt.Sprint("-arg=u32:", steps))
	assert.True(w, slices.Equal(want, got[2]), "the product differs")
}

func testAttention(w workspace, run func(args ...string) [][]float64) {
	const queries, keys, size, scale = 32, 64, 128, 0.5
	q, k, v := eighths(queries*size, 1), eighths(keys*size, 2), eighths(size*keys, 3)
	var want []float64
	for query := range slices.Chunk(q, size) {
		var weights []float64
		var total float64
		for key := range slices.Chunk(k, size) {
			weight := math.Exp2(dot(query, key) * scale)
			weights = append(weights, weight)
			total += weight
		}
		for values := range slices.Chunk(v, keys) {
			want = append(want, dot(weights, values)/total)
		}
	}
	got := run("-groups=2", bufferArg(w, "f16", "q", q), bufferArg(w, "f16", "k", k), bufferArg(w, "f16", "v", v),
		fmt.Sprintf("-arg=f32[%d]:0", len(want)), fmt.Sprint("-arg=u32:", keys), fmt.Sprint("-arg=f32:", scale))
	assert.InDeltaSlice(w, want, got[3], 1e-3, "the weights pass through f16")
}

func testReduction(waveSize int) kernelTest {
	return func(w workspace, run func(args ...string) [][]float64) {
		const count, limit = 200, 900
		random := rand.New(rand.NewPCG(1, 0))
		items, clipped := make([]int, count), make([]float64, count)
		clippers, sum := map[int]bool{}, 0
		for i := range items {
			items[i] = random.IntN(1024)
			x := items[i]
			if x > limit {
				clipped[i], clippers[i%waveSize] = 1, true
				sum += limit
				continue
			}
			for x != 0 && x%2 == 0 {
				x /= 2
			}
			sum += x
		}
		got := run(bufferArg(w, "u32", "items", items), fmt.Sprintf("-arg=u32[%d]:0", count), "-arg=u32[2]:0",
			fmt.Sprint("-arg=u32:", count), fmt.Sprint("-arg=u32:", limit))
		assert.Equal(w, clipped, got[1])
		assert.Equal(w, []float64{float64(sum), float64(len(clippers))}, got[2])
	}
}

// Small integers, read as floats, are so near zero that all their products are equal.
func TestMadeUpMemoryTellsProductsApart(t *testing.T) {
	w := newClangWorkspace(t)
	kernel := func(name, product string) string {
		return w.put(name, prelude+"KERNEL(float *p) { float x = p[THREAD]; p[THREAD] = "+product+"; }")
	}
	status, _, stderr := w.run("", "run", "-compare", "-mcpu=gfx90a", "-nogpulib", "-nogpuinc", "-O3",
		kernel("square.hip", "x * x"), kernel("cube.hip", "x * x * x"))
	assert.Equal(t, 1, status)
	assert.Contains(t, stderr, "but in the first version thread 0 stores")
}
