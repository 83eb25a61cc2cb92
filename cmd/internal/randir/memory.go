package randir

import (
	"fmt"

	"github.com/mirra-project/mirra/isa"
)

// privateArrays writes some elements by constant indexes, and reads one back by a
// computed index. Past 4 KB, llc reaches one array from another's address, so the
// padding between them must not change.
func (g *generator) privateArrays() {
	type array struct {
		name    string
		written int
	}
	var arrays []array
	shapes := [][2]int{{pick(g, 5, 1100, 1100), 4}, {pick(g, 1, 1, 5), 4}, {pick(g, 4, 64), pick(g, 4, 16, 16, 64)}}
	for _, shape := range shapes {
		dwords, align := shape[0], shape[1]
		a := array{g.newName("%array"), min(dwords, pick(g, 1, 2, 4))}
		g.allocas = append(g.allocas,
			fmt.Sprintf("  %s = alloca [%d x i32], align %d, addrspace(5)\n", a.name, dwords, align))
		for i := range a.written {
			g.emit("store volatile %s, %s", g.dword(), g.element(5, a.name, number32(i)))
		}
		arrays = append(arrays, a)
	}
	for _, a := range arrays {
		index := g.opaque(g.below(g.dword(), a.written))
		g.mix(g.define(i32, "load volatile i32, %s", g.element(5, a.name, index)))
	}
}

// atomic updates a counter that all threads share. Both versions of a program run
// their threads in the same order, so even the old values agree.
func (g *generator) atomic() {
	address := g.element(1, "%counters", number32(g.IntN(counters)))
	op := pick(g, "add", "add", "xor", "umax", "sub")
	g.mix(g.define(i32, `atomicrmw %s %s, %s syncscope("agent") monotonic`, op, address, g.dword()))
}

func (g *generator) barrier() {
	g.emit(`fence syncscope("workgroup") release`)
	g.emit("call void @llvm.amdgcn.s.barrier()")
	g.emit(`fence syncscope("workgroup") acquire`)
}

// exchange passes values between waves, through LDS.
func (g *generator) exchange() {
	g.emit("store %s, %s", g.dword(), g.element(3, "@shared", g.thread))
	g.barrier()
	opposite := g.binary("sub", number32(threads-1), g.thread)
	g.mix(g.define(i32, "load i32, %s", g.element(3, "@shared", opposite)))
	g.barrier()
}

// crossThreads reads only from the first 32 threads of a wave, which every wave has.
func (g *generator) crossThreads() {
	switch choice := g.IntN(3); {
	case choice == 0 && g.hasDPP():
		address := g.binary("shl", g.below(g.dword(), 32), number32(2))
		g.mix(g.call(i32, "llvm.amdgcn.ds.bpermute", address, g.dword()))
	case choice == 1:
		g.uniforms = append(g.uniforms, g.call(i32, "llvm.amdgcn.readlane.i32", g.dword(), g.below(g.uniform(), 32)))
	default:
		g.mix(g.digest(g.call(i64, "llvm.amdgcn.ballot.i64", g.condition())))
	}
}

// wholeWave adds each thread's neighbour, where one that sleeps counts as a constant.
func (g *generator) wholeWave() {
	const rowShiftRight, all = 0x110, 0xf
	sum := g.call(i32, "llvm.amdgcn.set.inactive.i32", g.dword(), number32(g.IntN(9)))
	for step := range 1 + g.IntN(3) {
		shift := number32(rowShiftRight + 1<<step)
		moved := g.call(i32, "llvm.amdgcn.update.dpp.i32", number32(0), sum, shift, number32(all), number32(all),
			value{i1, "false"})
		sum = g.binary("add", sum, moved)
	}
	g.mix(g.call(i32, "llvm.amdgcn.strict.wwm.i32", sum))
}

func (g *generator) hasMFMA() bool { return g.target.Regs[isa.AGPR] > 0 }

func (g *generator) matrix() {
	small := func(k kind) value { return g.cast("uitofp", g.below(g.operand(i32.times(k.count)), 16), k) }
	sums := g.maybeHint(small(f32.times(4)))
	for range 1 + g.IntN(2) {
		none := number32(0)
		sums = g.call(sums.kind, "llvm.amdgcn.mfma.f32.4x4x1f32", small(f32), small(f32), sums, none, none, none)
		sums = g.maybeHint(sums)
	}
	g.mix(g.digest(g.cast("fptosi", sums, i32.times(4))))
}
