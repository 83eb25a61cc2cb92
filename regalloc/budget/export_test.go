package budget

const AccumOffset = accumOffsetKey

var (
	Warnings          = Limits.warnings
	InferenceWarnings = (*Inference).warnings
	Reasons           = (*Inference).reasons
)
