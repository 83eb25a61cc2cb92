package pipeline

var FindMalformed = findMalformed
