package cli

import (
	"regexp"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir/llvmir"
)

// The accum-offset patch was written against a later LLVM than 22, and its tests
// list every attribute. Under -rules=patch, mirra opt gives that LLVM's attributes
// where they differ. None of them changes what llc 22 generates.

// addLaterAttributes amends the work of LLVM 22's attributor.
func addLaterAttributes(m *llvmir.Module) {
	const uniform = "uniform-work-group-size"
	wholeWave := mayUseWholeWave(m)
	for _, f := range m.Funcs {
		if value, _ := f.Attr(uniform); value == "false" { // which is what its absence means
			m.RemoveAttr(f, uniform)
		}
		if !f.Declaration && !wholeWave[f] {
			m.SetAttr(f, "amdgpu-no-wwm", "")
		}
	}
}

// mayUseWholeWave finds the functions that may reach whole-wave code, or code that is not in m.
func mayUseWholeWave(m *llvmir.Module) map[*llvmir.Func]bool {
	wholeWaveIntrinsic := regexp.MustCompile(`^llvm\.amdgcn\..*(wwm|whole\.wave|set\.inactive)`)
	callers := map[*llvmir.Func][]*llvmir.Func{}
	work := []*llvmir.Func{nil} // the callee of an unresolved pointer
	for _, f := range m.Funcs {
		for _, call := range f.Body().Calls {
			callers[call.Callee] = append(callers[call.Callee], f)
		}
		unseen := f.Declaration || f.IsReplaceable()
		if strings.HasPrefix(f.Name, "llvm.") {
			unseen = isa.MayCallBack(f.Name)
		}
		if unseen || wholeWaveIntrinsic.MatchString(f.Name) {
			work = append(work, f)
		}
	}
	found := map[*llvmir.Func]bool{}
	for ; len(work) > 0; work = work[1:] {
		if f := work[0]; !found[f] {
			found[f] = true
			work = append(work, callers[f]...)
		}
	}
	return found
}

// withLaterIntrinsics marks the memory intrinsics nosync. It edits opt's last
// output, since opt resets an intrinsic's attributes whenever it reads one.
func withLaterIntrinsics(ir string) string {
	declaration := regexp.MustCompile(`(?m)^declare void @llvm\.mem(?:cpy|move|set)\..* (#\d+)$`)
	for _, match := range declaration.FindAllStringSubmatch(ir, -1) {
		group := "\nattributes " + match[1] + " = { nocallback nofree "
		ir = strings.Replace(ir, group+"nounwind ", group+"nosync nounwind ", 1)
	}
	return ir
}
