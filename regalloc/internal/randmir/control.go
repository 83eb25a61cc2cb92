package randmir

import (
	"fmt"
	"slices"
)

// A block is a basic block.
type block struct {
	number      int
	phis        []*phi
	prologue    []string // exec restores, which come before the copies for PHIs
	code        []line
	terminators []line
	succs       []*block
}

// A line is an instruction. It may end in a hint's numbers or a block's name.
type line struct {
	text  string
	plain string // its form in Case.Plain, if that differs
	hint  *Hint
	to    *block
}

type phi struct {
	result  value
	sources []value
	preds   []*block
}

// An exit is the end of a block, and the variables as it leaves them.
type exit struct {
	from  *block
	scope []value
}

func (b *block) add(text string) { b.code = append(b.code, line{text: text}) }

func (g *generator) emit(format string, args ...any) {
	g.require(valuesIn(args)...)
	g.here.add(fmt.Sprintf(format, args...))
}

func (g *generator) terminate(format string, args ...any) {
	g.here.terminators = append(g.here.terminators, line{text: fmt.Sprintf(format, args...)})
}

// branch writes a terminator whose format has %s for the target.
func (g *generator) branch(format string, to *block) exit {
	g.here.terminators = append(g.here.terminators, line{text: format, to: to})
	if !slices.Contains(g.here.succs, to) {
		g.here.succs = append(g.here.succs, to)
	}
	return exit{g.here, slices.Clone(g.scope)}
}

func (g *generator) jump(to *block) exit { return g.branch("S_BRANCH %s", to) }

func (g *generator) start(b *block) {
	b.number, g.here = len(g.blocks), b
	g.blocks = append(g.blocks, b)
}

// next ends this block and starts another that follows only it.
func (g *generator) next() {
	b := &block{}
	g.jump(b)
	g.start(b)
}

// join starts a block with the first n variables of each of its predecessors.
func (g *generator) join(b *block, n int, exits ...exit) {
	g.start(b)
	g.scope = slices.Clone(exits[0].scope[:n])
	for i := range g.scope {
		p, differs := &phi{}, false
		for _, e := range exits {
			g.scope[i].defined &= e.scope[i].defined
			p.sources, p.preds, differs = append(p.sources, e.scope[i]), append(p.preds, e.from), differs || e.scope[i].reg != g.scope[i].reg
		}
		if differs {
			g.scope[i].reg = g.newReg(g.scope[i].kind).reg
			p.result, b.phis = g.scope[i], append(b.phis, p)
		}
	}
}

// body writes the statements of an arm or a loop.
func (g *generator) body() {
	outer := len(g.scope)
	g.statements()
	if g.oneIn(2) {
		g.observeSome(outer)
	}
}

func (g *generator) execHalf() string {
	if g.Target.WaveSize == 32 {
		return "_lo"
	}
	return ""
}

// masks returns the name of exec and the suffix of the opcodes that work on it.
func (g *generator) masks() (exec string, bits int) { return "$exec" + g.execHalf(), g.Target.WaveSize }

// narrow switches some threads off and skips to a block if none is left. It
// returns the mask that wakes them.
func (g *generator) narrow(skip *block, forElse bool) (value, exit) {
	exec, bits := g.masks()
	condition, saved, on := g.condition(), g.newMask(), g.newMask()
	g.emit("%s = COPY %s, implicit-def %[2]s", saved, exec)
	g.emit("%s = S_AND_B%d %s, %s, implicit-def dead $scc", on, bits, saved, condition)
	if forElse {
		off := g.newMask()
		g.emit("%s = S_XOR_B%d %s, %s, implicit-def dead $scc", off, bits, on, saved)
		saved = off
	}
	g.terminate("%s = S_MOV_B%d_term %s", exec, bits, on)
	e := g.branch("S_CBRANCH_EXECZ %s, implicit $exec", skip)
	g.next()
	return saved, e
}

func (g *generator) restore(mask value) {
	exec, bits := g.masks()
	g.here.prologue = append(g.here.prologue, fmt.Sprintf("%s = S_OR_B%d %[1]s, %[3]s, implicit-def $scc", exec, bits, mask))
}

// divergentIf may end in further ifs that share its exec restore.
func (g *generator) divergentIf() {
	end, n := &block{}, len(g.scope)
	saved, skip := g.narrow(end, false)
	exits := []exit{skip}
	for g.body(); g.oneIn(4); g.body() {
		if g.SSA || g.oneIn(2) {
			_, skip = g.narrow(end, false)
			exits = append(exits, skip)
			continue
		}
		empty := &block{} // what is left of the inner restore
		_, skip = g.narrow(empty, false)
		g.body()
		g.join(empty, n, skip, g.jump(empty))
		break
	}
	g.join(end, n, append(exits, g.jump(end))...)
	g.restore(saved)
}

func (g *generator) divergentIfElse() {
	exec, bits := g.masks()
	flow, end, n := &block{}, &block{}, len(g.scope)
	// Only the else-threads need this, so llc lets it die in the then-arm.
	forElse := g.fresh(kind{vgpr, g.anyWidth(g.widest)})
	saved, skip := g.narrow(flow, true)
	g.body()
	gone := forElse
	if g.SSA {
		gone = g.newReg(gone.kind)
	}
	g.emit("%s = IMPLICIT_DEF", gone)
	then := g.jump(flow)
	skip.scope, then.scope = append(skip.scope, forElse), append(then.scope[:n], gone)
	g.join(flow, n+1, skip, then)
	forElse, g.scope = g.scope[n], g.scope[:n]

	done := g.newMask()
	flow.prologue = append(flow.prologue, fmt.Sprintf("%s = S_OR_SAVEEXEC_B%d %s, implicit-def $exec, implicit-def $scc, implicit $exec", done, bits, saved))
	g.terminate("%s = S_XOR_B%d_term %[1]s, %[3]s, implicit-def $scc", exec, bits, done)
	skip = g.branch("S_CBRANCH_EXECZ %s, implicit $exec", end)
	g.next()
	g.body()
	g.show(forElse)
	g.join(end, n, skip, g.jump(end))
	g.restore(done)
}

// openLoop starts a loop's header. The function that it returns adds a back edge.
// In SSA form, the given variables and about half of the others get PHIs.
func (g *generator) openLoop(variables ...int) (header *block, back func(exit)) {
	header = &block{}
	entry := g.jump(header)
	g.start(header)
	var carried []int
	for i, v := range g.scope {
		if g.SSA && (slices.Contains(variables, i) || g.oneIn(2)) {
			g.scope[i].reg = g.newReg(v.kind).reg
			header.phis, carried = append(header.phis, &phi{g.scope[i], []value{v}, []*block{entry.from}}), append(carried, i)
		}
	}
	return header, func(e exit) {
		for k, i := range carried {
			p := header.phis[k]
			p.sources, p.preds = append(p.sources, e.scope[i]), append(p.preds, e.from)
		}
	}
}

func (g *generator) divergentLoop() {
	exec, bits := g.masks()
	none, entry := g.newMask(), g.here
	g.emit("%s = S_MOV_B%d 0", none, bits)
	header, back := g.openLoop()
	before, left := none, none // the threads that have left
	if g.SSA {
		before, left = g.newMask(), g.newMask()
	}
	g.body()
	g.emit("%s = S_OR_B%d %s, %s, implicit-def dead $scc", left, bits, g.condition(), before)
	g.terminate("%s = S_ANDN2_B%d_term %[1]s, %[3]s, implicit-def $scc", exec, bits, left)
	back(g.branch("S_CBRANCH_EXECNZ %s, implicit $exec", header))
	if g.SSA {
		header.phis = append(header.phis, &phi{before, []value{none, left}, []*block{entry, g.here}})
	}
	g.next()
	g.restore(left)
}

// uniformBranch sends the whole wave one way or the other.
func (g *generator) uniformBranch(to *block) exit {
	if exec, bits := g.masks(); g.oneIn(3) {
		g.emit("$vcc%s = S_AND_B%d %s, %s, implicit-def dead $scc", g.execHalf(), bits, exec, g.condition())
		return g.branch("S_CBRANCH_VCCNZ %s, implicit $vcc", to)
	}
	g.emit("S_CMP_LT_U32 %s, 7, implicit-def $scc", g.operand(kind{sgpr, 1}))
	return g.branch("S_CBRANCH_SCC1 %s, implicit $scc", to)
}

func (g *generator) uniformIf() {
	other, n := &block{}, len(g.scope)
	skip := g.uniformBranch(other)
	g.next()
	g.body()
	if g.oneIn(2) {
		g.join(other, n, skip, g.jump(other))
		return
	}
	end := &block{}
	then := g.jump(end)
	g.join(other, n, skip)
	g.body()
	g.join(end, n, then, g.jump(end))
}

// uniformLoop may have several exits and several back edges.
func (g *generator) uniformLoop() {
	header, back := g.openLoop()
	end, n := &block{}, len(g.scope)
	var exits []exit
	for g.body(); g.oneIn(3); g.body() {
		if g.oneIn(2) {
			exits = append(exits, g.uniformBranch(end))
		} else {
			back(g.uniformBranch(header))
		}
		g.next()
	}
	back(g.uniformBranch(header))
	g.join(end, n, append(exits, g.jump(end))...)
}

// irreducibleLoop can be entered in its middle.
func (g *generator) irreducibleLoop() {
	if g.SSA {
		return
	}
	middle, n := &block{}, len(g.scope)
	side := g.uniformBranch(middle)
	header, _ := g.openLoop()
	g.body()
	g.join(middle, n, side, g.jump(middle))
	g.body()
	g.uniformBranch(header)
	g.next()
}

// waterfall runs an instruction once for each value that a VGPR has.
func (g *generator) waterfall() {
	exec, bits := g.masks()
	k := kind{vgpr, g.anyWidth(g.widest)}
	index, data := g.define(kind{vgpr, 1}, "COPY %s", g.operand(kind{vgpr, 1})), g.operand(k)
	saved, same, waiting, result := g.newMask(), g.newMask(), g.newMask(), g.newReg(k)
	g.emit("%s = S_MOV_B%d %s", saved, bits, exec)
	g.next()
	header := g.here
	first := g.define(kind{sgpr, 1}, "V_READFIRSTLANE_B32 %s, implicit $exec", index)
	g.emit("%s = V_CMP_EQ_U32_e64 %s, %s, implicit $exec", same, first, index)
	g.emit("%s = S_AND_SAVEEXEC_B%d %s, implicit-def $exec, implicit-def dead $scc, implicit $exec", waiting, bits, same)
	g.next()
	g.emit(`INLINEASM &"; once", 1, 10, def %s, 9, %s, 9, %s`, result, first, data)
	g.require(index, data, result)
	if !g.SSA && g.oneIn(2) {
		g.emit("%s = IMPLICIT_DEF", index)
	}
	g.terminate("%s = S_XOR_B%d_term %[1]s, %[3]s, implicit-def $scc", exec, bits, waiting)
	g.branch("S_CBRANCH_EXECNZ %s, implicit $exec", header)
	g.next()
	g.here.prologue = append(g.here.prologue, fmt.Sprintf("%s = S_MOV_B%d %s", exec, bits, saved))
	g.declare(result)
}
