package story

import (
	"slices"
	"strings"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/mir"
)

// A Seal says why no vector code may go before a row.
type Seal struct {
	Text  string `json:"text"`
	Since int    `json:"since"` // the row that put threads to sleep, or -1
}

// sealOf explains the sealed gap before an instruction.
func (l *layout) sealOf(f *mir.Func, b *mir.Block, at int) *Seal {
	if b.Instrs[at].InBundle {
		return &Seal{"it is inside a bundle", -1}
	}
	write := lastExecWrite(b.Instrs[:at])
	if at > b.FirstTerminator() && (write == nil || !write.Op.Is(isa.Terminator)) {
		return &Seal{"the block's branches have begun", -1}
	}
	if write == nil || strings.HasPrefix(write.Op.Name, "S_OR_B") {
		write = execWriteBefore(f, b)
	}
	if write == nil {
		return &Seal{"some threads are asleep", -1}
	}
	return &Seal{sleepers(f, write), l.rowOf(write)}
}

func lastExecWrite(instrs []*mir.Instr) *mir.Instr {
	for _, in := range slices.Backward(instrs) {
		if in.WritesExec() {
			return in
		}
	}
	return nil
}

// execWriteBefore returns the nearest write before a block that can turn threads off.
// Of its predecessors, the first that has one is the branch that skipped to it.
func execWriteBefore(f *mir.Func, b *mir.Block) *mir.Instr {
	const farthest = 64 // blocks
	queue := slices.Sorted(slices.Values(b.Preds))
	for i := 0; i < min(len(queue), farthest); i++ {
		before := f.Blocks[queue[i]]
		write := lastExecWrite(before.Instrs)
		if write != nil && !strings.HasPrefix(write.Op.Name, "S_OR_B") {
			return write
		}
		queue = append(queue, before.Preds...)
	}
	return nil
}

// sleepers says which threads a write of exec leaves out.
func sleepers(f *mir.Func, write *mir.Instr) string {
	mask := "its mask"
	for _, o := range write.Ops {
		if o.Kind == mir.Virtual && !o.Is(mir.Def) {
			mask = f.RegName(o.VReg())
		}
	}
	switch name := write.Op.Name; {
	case write.ExitsWholeWave() || strings.Contains(name, "STRICT_W") || strings.HasPrefix(name, "S_OR_SAVEEXEC"):
		return "exec differs from the threads that follow this path"
	case strings.HasPrefix(name, "S_ANDN2"), strings.HasPrefix(name, "S_XOR"):
		return "the threads in " + mask + " are asleep"
	}
	return "the threads that are not in " + mask + " are asleep"
}
