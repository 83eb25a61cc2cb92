package alu

import (
	"regexp"
	"strconv"
	"sync"
)

// A Matrix is the product D = A×B + C of MFMA or WMMA, whose matrices are spread
// over the threads of a wave. A is M×K, B is K×N, and C and D are M×N.
type Matrix struct {
	A, B, C, D Type
	// High says that a 16-bit C and D are in the upper half of each dword. Only gfx11 leaves such gaps.
	High bool

	m, n, k int
	blocks  int // independent products
	// inputs and outputs give the place of each element, in the order block, row, column.
	// A and the transpose of B are laid out alike.
	inputs, outputs []place
}

// A place is the nth number that a thread holds of an operand.
type place struct{ thread, item int }

var matrixName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(MFMA|WMMA)_(BF16|F16|F32|F64|I32)(F32)?_(\d+)X(\d+)X(\d+)_?(BF16|F16|X?F32|F64|IU?8)(_1K)?$`)
})

// NewMatrix returns the product with this name, or nil. resultDwords is the width of D.
func NewMatrix(name string, generation, waveSize, resultDwords int) *Matrix {
	parts := matrixName().FindStringSubmatch(name)
	if parts == nil {
		return nil
	}
	x := &Matrix{blocks: 1}
	x.m, _ = strconv.Atoi(parts[4])
	x.n, _ = strconv.Atoi(parts[5])
	x.k, _ = strconv.Atoi(parts[6])
	x.D, _ = ParseType(parts[2])
	x.C = pick(parts[3] == "", x.D, F32)
	switch input := parts[7]; input {
	case "IU8":
		x.A = U8
	case "XF32":
		x.A = F32
	default:
		x.A, _ = ParseType(input)
	}
	x.B = x.A
	switch {
	case parts[1] == "MFMA":
		x.blocks = resultDwords * 32 / x.D.Bits * waveSize / (x.m * x.n)
		if x.blocks == 0 || waveSize != MaxThreads {
			return nil
		}
		x.layOut(x.spreadInput(waveSize), x.mfmaOutput)
	case generation == 11:
		x.layOutGFX11(waveSize)
	default:
		x.layOut(x.spreadInput(waveSize), func(_, row, column int) place { return gfx12Output(waveSize, row, column) })
	}
	return x
}

func (x *Matrix) layOut(input, output func(block, row, column int) place) {
	for block := range x.blocks {
		for row := range x.m {
			for k := range x.k {
				x.inputs = append(x.inputs, input(block, row, k))
			}
			for column := range x.n {
				x.outputs = append(x.outputs, output(block, row, column))
			}
		}
	}
}

// spreadInput gives each thread one run of a row.
func (x *Matrix) spreadInput(waveSize int) func(block, row, k int) place {
	run := x.k * x.m * x.blocks / waveSize
	return func(block, row, k int) place { return place{row + x.m*(block+x.blocks*(k/run)), k % run} }
}

// mfmaOutput gives each thread a column's elements in groups of four rows, or of one for f64.
func (x *Matrix) mfmaOutput(block, row, column int) place {
	height := pick(x.D == F64, 1, 4)
	blocksAcross := max(MaxThreads*height/(x.m*x.n), 1)
	groupsAcross := MaxThreads / blocksAcross / x.n
	groupsDown := x.m / (height * groupsAcross)
	group := row / height
	if x.D == F64 && x.blocks > 1 {
		return place{column + x.n*(block+x.blocks*row), 0}
	}
	return place{
		thread: column + x.n*(group%groupsAcross+groupsAcross*(block%blocksAcross)),
		item:   row%height + height*(group/groupsAcross+groupsDown*(block/blocksAcross)),
	}
}

// layOutGFX11 has a whole row of input in each thread. The copies in threads 16 and up are not read.
func (x *Matrix) layOutGFX11(waveSize int) {
	across := waveSize / x.n
	itemsInDword := 32 / x.D.Bits
	x.layOut(
		func(_, row, k int) place { return place{row, k} },
		func(_, row, column int) place { return place{column + x.n*(row%across), row / across * itemsInDword} })
}

func gfx12Output(waveSize, row, column int) place {
	if waveSize == MaxThreads {
		return place{column + 16*(row/8) + 32*(row/4%2), row % 4}
	}
	return place{column + 16*(row/8), row % 8}
}

// Operand gives the rows of a matrix operand, by dword.
type Operand func(dword int) *Row

// Run reads the sources, and returns a function that writes D, which may overlap
// them. Threads that are not active put in zeros and get no result.
func (x *Matrix) Run(a, b, c Operand, active uint64) (write func(d Operand)) {
	as := gather(a, x.A, x.inputs, 0, active)
	bs := gather(b, x.B, x.inputs, 0, active)
	gap := int(bit(x.High))
	sums := gather(c, x.C, x.outputs, gap, active)
	for i, sum := range sums {
		block, column := i/(x.m*x.n), i%x.n
		ofA := as[i/x.n*x.k:][:x.k]
		ofB := bs[(block*x.n+column)*x.k:][:x.k]
		for k := range ofA {
			sum += float64(ofA[k] * ofB[k])
		}
		sums[i] = sum
	}
	return func(d Operand) { scatter(d, x.D, x.outputs, gap, active, sums) }
}

func scatter(o Operand, t Type, places []place, gap int, active uint64, numbers []float64) {
	for i, p := range places {
		if active>>p.thread&1 == 0 {
			continue
		}
		result := uint64(int64(numbers[i])) // integers wrap round
		if t.IsFloat() {
			result = t.Round(numbers[i])
		}
		at := (p.item + gap) * t.Bits
		value := o.value(at, t)
		others := value.get(p.thread) &^ (t.Mask() << (at % 32))
		value.set(p.thread, others|result<<(at%32))
	}
}

// value returns the dwords that hold the number of type t at a bit of the operand.
func (o Operand) value(at int, t Type) Value {
	if t.Bits == 64 {
		return Value{o(at / 32), o(at/32 + 1)}
	}
	return Value{Lo: o(at / 32)}
}

func gather(o Operand, t Type, places []place, gap int, active uint64) []float64 {
	numbers := make([]float64, len(places))
	for i, p := range places {
		if active>>p.thread&1 == 1 {
			at := (p.item + gap) * t.Bits
			numbers[i] = t.Float(o.value(at, t).get(p.thread) >> (at % 32))
		}
	}
	return numbers
}
