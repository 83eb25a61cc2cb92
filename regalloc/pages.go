package regalloc

import "github.com/mirra-project/mirra/regalloc/internal/code"

func (a *Allocation) choosePages()             {}
func (a *Allocation) placeOnPage(code.ID) bool { return false }
