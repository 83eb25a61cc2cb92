package pipeline

import (
	"fmt"
	"sort"

	"github.com/mirra-project/mirra/isa"
	"github.com/mirra-project/mirra/regalloc/internal/code"
)

// Occupancy goes in steps, so a register is free until the next step. The limit
// is therefore the most registers that still give as many waves as the pressure allows.

// chooseLimit sets the limit for a half's banks.
func (h *half) chooseLimit() error {
	var used [isa.NumBanks]int // by what is decided already
	lanes := 0
	if h.banks == isa.Vector {
		if err := h.awaitScalars(); err != nil {
			return err
		}
		used = code.Tops(h.scalar.c.Used())
		lanes = h.laneRegisters(h.scalar.mayNeedSpareSlot())
	}
	var pressures [isa.NumBanks]code.Pressure
	for bank := range h.eachBank {
		pressures[bank] = h.c.Pressure(bank.Set())
		h.peak[bank] = pressures[bank].Peak()
	}
	need := h.need(used, lanes, pressures)
	if !h.mustSpill && h.limits.Occupancy(need) < h.limits.Occupancy(used) {
		// Making constants where they are read may reach another step.
		for bank := range h.eachBank {
			pressures[bank] = h.c.LeastPressure(bank.Set())
		}
		need = h.need(used, lanes, pressures)
	}
	h.least = need
	h.limit = h.mostFor(min(h.limits.Occupancy(need), h.plan.waves), need)
	if h.plan.noAGPRs && need[isa.AGPR] == 0 {
		h.limit[isa.AGPR] = 0
	}
	return h.leaveLanes(lanes)
}

// eachBank yields the half's banks in which the function has registers.
func (h *half) eachBank(yield func(isa.Bank) bool) {
	for bank := range isa.Bank(isa.NumBanks) {
		if h.banks.Has(bank) && h.limits.Max[bank] > 0 && !yield(bank) {
			return
		}
	}
}

// need returns how far up each bank must go to hold its pressure, as far as the
// ceilings allow. What does not fit in VGPRs needs AGPRs.
func (h *half) need(used [isa.NumBanks]int, lanes int, pressures [isa.NumBanks]code.Pressure) [isa.NumBanks]int {
	need, fixed := used, code.Tops(h.c.FixedUnits())
	overflow := 0
	for bank := range h.eachBank {
		dwords := pressures[bank].Peak() + overflow
		if bank == isa.SGPR {
			dwords -= h.c.Func.Target.WaveSize / 32 // VCC
		}
		top := h.topFor(dwords, bank, &h.c.File.Usable)
		for _, call := range h.c.Calls {
			top = max(top, h.topFor(int(pressures[bank][code.Write(call.Step)]), bank, call.Keeps))
		}
		if bank == isa.VGPR {
			top += lanes
		}
		need[bank] = min(max(top, fixed[bank]), h.limits.Max[bank])
		overflow = max(top-h.limits.Max[bank], 0)
		h.mustSpill = h.mustSpill || overflow > 0
	}
	return need
}

// topFor returns how far up a bank must go to hold so many dwords in some of its
// registers. Above the ceiling it counts as if all were allowed.
func (h *half) topFor(dwords int, bank isa.Bank, allowed *isa.UnitSet) (top int) {
	for ; dwords > 0 && top < h.limits.Max[bank]; top++ {
		if allowed.Has(bank.Unit(top)) && h.c.File.Usable.Has(bank.Unit(top)) {
			dwords--
		}
	}
	return top + max(dwords, 0)
}

// mostFor returns the most registers, no fewer than need, that leave room for so many waves.
func (h *half) mostFor(waves int, need [isa.NumBanks]int) [isa.NumBanks]int {
	limit := need
	most := func(bank isa.Bank) int {
		costsAWave := func(more int) bool {
			try := limit
			try[bank] += more + 1
			return h.limits.Occupancy(try) < waves
		}
		return limit[bank] + sort.Search(h.limits.Max[bank]-limit[bank], costsAWave)
	}
	if need[isa.AGPR] > 0 { // they share what is left with the VGPRs
		limit[isa.AGPR] = (need[isa.AGPR] + most(isa.AGPR)) / 2
	}
	for bank := range h.eachBank {
		limit[bank] = most(bank)
	}
	return limit
}

// idleRoom returns up to what pressure a bank's registers are free to spend. If
// the plan says so, a kernel without calls may go nearly to its limit. Other functions
// keep to their peak, since their callers pay for what they use.
func (h *half) idleRoom(bank isa.Bank) int {
	room := h.limit[bank] - code.Margin(h.limit[bank]) - h.plan.slack
	if !h.plan.spends || !h.c.Func.IsEntry() || len(h.c.Calls) > 0 {
		return min(room, h.peak[bank]+1)
	}
	return room
}

// laneRegisters returns how many VGPRs llc will take to keep SGPRs in their lanes:
// those that were spilled, and in separate ones those that a callee saves.
func (a *attempt) laneRegisters(spareSlot bool) int {
	const most = 10 // llc spills the rest itself
	if a.limits.NoLanes {
		return 0
	}
	scalar := a.scalar.c
	spilled, saved := len(scalar.Slots), scalar.CalleeSaved()
	if spareSlot {
		spilled++
	}
	if len(scalar.Calls) > 0 && !scalar.Func.IsEntry() {
		saved += 2 // the frame and base pointers
	}
	wave := scalar.Func.Target.WaveSize
	return min((spilled+wave-1)/wave, most) + (saved+wave-1)/wave
}

// mayNeedSpareSlot reports whether two transfers share a gap. They could form a
// cycle, which then goes round through memory.
func (h *half) mayNeedSpareSlot() bool {
	transfers := h.c.Transfers()
	for i := 1; i < len(transfers); i++ {
		if transfers[i].Point == transfers[i-1].Point {
			return true
		}
	}
	return false
}

// leaveLanes keeps values out of the VGPRs that llc will take for lanes. It takes
// them from those that no instruction names.
func (h *half) leaveLanes(lanes int) error {
	if lanes == 0 {
		return nil
	}
	file, fixed := *h.c.File, h.c.FixedUnits()
	h.c.File = &file
	left := lanes
	for index := h.limit[isa.VGPR] - 1; index >= 0 && left > 0; index-- {
		u := isa.VGPR.Unit(index)
		if fixed.Has(u) || !file.Usable.Has(u) {
			continue
		}
		file.Usable.Remove(u)
		left--
	}
	h.limit[isa.VGPR] = code.Tops(file.Below(isa.VGPR.Set(), h.limit))[isa.VGPR]
	if left > 0 && len(h.scalar.c.Slots) > 0 {
		const text = "llc keeps spilled SGPRs in %d that the function does not otherwise use, " +
			"but hints and operands name too many"
		return &shortage{bank: isa.VGPR, why: fmt.Sprintf(text, lanes)}
	}
	return nil
}
