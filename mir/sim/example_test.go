package sim_test

import (
	"context"
	"fmt"
	"log"

	"github.com/mirra-project/mirra/mir"
	"github.com/mirra-project/mirra/mir/diag"
	"github.com/mirra-project/mirra/mir/sim"
)

func ExampleRun() {
	const text = `
name: square
body: |
  bb.0:
    %0:vgpr_32 = V_MUL_U32_U24_e32 $vgpr0, $vgpr0, implicit $exec
    S_ENDPGM 0, implicit %0
`
	m, err := mir.Parse(diag.Source{Name: "square.mir", Text: text}, mir.Options{CPU: "gfx90a"})
	if err != nil {
		log.Fatal(err)
	}
	results, err := sim.Run(context.Background(), m, sim.Launch{Threads: [3]int{5}})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(results[0].Results[0])
	// Output: [0 1 4 9 16]
}
