package pipeline_test

import (
	"fmt"
	"log"
	"os"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/regalloc/pipeline"
)

func ExampleAllocate() {
	const text = `name: invert
body: |
  bb.0:
    %0:vgpr_32 = V_NOT_B32_e32 $vgpr0, implicit $exec
    %1:vgpr_32 = V_SCHEDULE_VGPR_B32 %0, 12, 1
    S_ENDPGM 0, implicit %1
`
	m, err := mir.Parse(diag.Source{Name: "invert.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	if err != nil {
		log.Fatal(err)
	}
	functions, err := pipeline.Allocate(m, pipeline.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, h := range functions[0].Hints {
		fmt.Printf("# the hint on line %d is %s in %s\n", h.Instr.Line, h.Status, h.Assigned)
	}
	if _, err := m.WriteTo(os.Stdout); err != nil {
		log.Fatal(err)
	}
	// Output:
	// # the hint on line 5 is placed in v12
	// name: invert
	// tracksRegLiveness: true
	// noVRegs:         true
	// body: |
	//   bb.0:
	//     liveins: $vgpr0
	//     $vgpr12 = V_NOT_B32_e32 $vgpr0, implicit $exec
	//     S_ENDPGM 0, implicit $vgpr12
}
