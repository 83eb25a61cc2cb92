package pipeline

import (
	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/randmir"
)

// baselineCases are the rows of the baseline, in order.
var baselineCases = []baselineCase{
	{name: "gemm-small", cpu: "gfx90a", kernel: gemm{rows: 2, cols: 2}},
	{name: "gemm-both-banks", cpu: "gfx942", kernel: gemm{rows: 4, cols: 4, carried: 8}},
	{name: "gemm-agpr-form", cpu: "gfx90a", kernel: gemm{rows: 2, cols: 4, inAGPRs: true}},
	{name: "attention", cpu: "gfx942", kernel: gemm{rows: 4, cols: 4, rescales: 8, carried: 24}},
	{name: "attention-agpr-form", cpu: "gfx90a", kernel: gemm{rows: 2, cols: 2, rescales: 4, inAGPRs: true}},
	{name: "wmma-two-pages", cpu: "gfx1250", kernel: gemm{rows: 8, cols: 4}},
	{name: "wmma-three-pages", cpu: "gfx1250", kernel: gemm{rows: 8, cols: 8, rescales: 8, carried: 8}},
	{name: "stencil", cpu: "gfx90a", kernel: stencil{windows: 6, width: 8}},
	{name: "stencil-tight", cpu: "gfx1100", kernel: stencil{windows: 8, width: 4}, max: ceilings{isa.VGPR: 32}},
	{name: "arguments", cpu: "gfx90a", kernel: arguments{loops: 2, loads: 4, width: 8}},
	{name: "arguments-crowded", cpu: "gfx942", kernel: arguments{loops: 4, loads: 8, width: 8}},
	{name: "fields", cpu: "gfx942", kernel: fields{structures: 6, scalars: 4, constants: 4}},
	{name: "fields-constants", cpu: "gfx90a", kernel: fields{structures: 12, constants: 56}},
	{name: "kernel-with-call", cpu: "gfx90a", kernel: caller{values: 10, width: 4}},
	{name: "callee-with-call", cpu: "gfx1100", kernel: caller{values: 12, width: 2, isCallee: true}},
	{name: "call-tight", cpu: "gfx1250", kernel: caller{values: 8, width: 4}, max: ceilings{isa.VGPR: 56}},
	{name: "tuples", cpu: "gfx1100", kernel: churn{seed: 1, values: 24, steps: 40, widest: 8}},
	{name: "tuples-paged", cpu: "gfx1250", kernel: churn{seed: 2, values: 100, steps: 60, widest: 16}},
	{
		name: "tuples-tight", cpu: "gfx942", max: ceilings{isa.VGPR: 40, isa.AGPR: 0},
		kernel: churn{seed: 3, values: 24, steps: 40, widest: 8},
	},
	{name: "stencil-wave", cpu: "gfx908", kernel: stencil{windows: 7, width: 4}},
	{name: "stencil-agprs", cpu: "gfx942", kernel: stencil{windows: 9, width: 8}, max: ceilings{isa.VGPR: 32}},
	{name: "tuples-order", cpu: "gfx90a", kernel: churn{seed: 71, values: 20, steps: 20, widest: 8}},
	{
		name: "tuples-few-agprs", cpu: "gfx942", max: ceilings{isa.VGPR: 32, isa.AGPR: 16},
		kernel: churn{seed: 12, values: 32, steps: 20, widest: 4},
	},
	{
		name: "tuples-reloads", cpu: "gfx1100", max: ceilings{isa.VGPR: 24},
		kernel: churn{seed: 70, values: 26, steps: 40, widest: 4},
	},
	{
		name: "attention-tight", cpu: "gfx942", max: ceilings{isa.VGPR: 32, isa.AGPR: 32},
		kernel: gemm{rows: 1, cols: 2, inAGPRs: true, rescales: 2, carried: 12},
	},
	{name: "temporary", cpu: "gfx908", kernel: idler{during: 19, after: 22}},
	{name: "eager", cpu: "gfx1100", kernel: eager{products: 40}, max: ceilings{isa.VGPR: 24}, reschedule: true},
	{name: "advice", cpu: "gfx1100", kernel: advised{idle: 6, busy: 20}, max: ceilings{isa.VGPR: 24}},
	{name: "frameless", cpu: "gfx90a", kernel: frameless{caller{values: 2, width: 1}}},
	{
		name: "attention-full-banks", cpu: "gfx942", max: ceilings{isa.VGPR: 56, isa.AGPR: 57},
		kernel: gemm{rows: 3, cols: 2, inAGPRs: true, rescales: 2, carried: 2},
	},
	{
		name: "tuples-full-banks", cpu: "gfx942", max: ceilings{isa.VGPR: 40, isa.AGPR: 46},
		kernel: churn{seed: 79, values: 24, steps: 10, widest: 16},
	},
	{name: "constants-wave", cpu: "gfx908", kernel: fields{structures: 22, scalars: 3, constants: 7}},
	{
		name: "constants-tight", cpu: "gfx942", max: ceilings{isa.VGPR: 20, isa.AGPR: 0},
		kernel: fields{structures: 13, constants: 4},
	},
	{
		name: "callee-in-agprs", cpu: "gfx942", max: ceilings{isa.VGPR: 12, isa.AGPR: 128},
		kernel: churn{seed: 58, values: 15, steps: 20, widest: 4, isCallee: true},
	},
	{name: "constants-wave-step", cpu: "gfx1030", kernel: fields{structures: 17, constants: 20}},
	{name: "eager-wave", cpu: "gfx900", kernel: eager{products: 28}, reschedule: true},
	{name: "many-waves-no-scratch", cpu: "gfx900", kernel: churn{values: 23, steps: 40, widest: 2}},
	{name: "few-waves-scratch", cpu: "gfx900", kernel: churn{values: 32, steps: 40, widest: 2}},
	{name: "hash-paged", cpu: "gfx1250", kernel: hash{words: 290, state: 16}},
	{name: "random-spill-or-split", random: randmir.New(214, randmir.Options{})},
}
