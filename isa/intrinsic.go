package isa

import (
	_ "embed"
	"strings"
)

//go:embed tables/callbacks.tsv
var callbackText string

// MayCallBack reports whether an intrinsic lacks LLVM's nocallback attribute,
// so that a call to it may run other code. The name may end in type suffixes.
func MayCallBack(intrinsic string) bool {
	for end := len(intrinsic); end > 0; end = strings.LastIndexByte(intrinsic[:end], '.') {
		if _, ok := findRow(callbackText, intrinsic[:end]); ok {
			return true
		}
	}
	return false
}
