package sched

var Verify = verify
