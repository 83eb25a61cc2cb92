package pipeline

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"github.com/mirra-project/mirra/regalloc/internal/code"
	"github.com/mirra-project/mirra/regalloc/internal/codetest"
)

// TestMain has every test of this package validate the Code after each pass.
func TestMain(m *testing.M) {
	flag.Parse()
	if flag.Lookup("test.bench").Value.String() == "" {
		afterPass = func(pass string, c *code.Code) {
			if err := codetest.Validate(c); err != nil {
				panic(fmt.Errorf("after %s: %w", pass, err))
			}
		}
	}
	os.Exit(m.Run())
}
