package unknown

// A symbol is an unknown part of a name or ARN that contains no colon. It is encoded as two runes: a marker that holds
// its kind and length, and any rune that identifies it. Equal symbols represent equal text.
const (
	nameMarker       = '\uE000'
	generatedMarker  = '\uE100'
	lastMarker       = '\uE1FF'
	markerLengthMask = 0xFF
)

// NewNameSymbol represents text that may equal a literal, such as an account or a name. If length is 0, it has any length.
func NewNameSymbol(identity rune, length int) Text {
	return Text([]rune{nameMarker + rune(length), identity})
}

// NewGeneratedSymbol represents an id that AWS will generate. It differs from every generated id with another identity.
func NewGeneratedSymbol(identity rune, length int) Text {
	return Text([]rune{generatedMarker + rune(length), identity})
}

func isMarker(r rune) bool { return nameMarker <= r && r <= lastMarker }

func isNameMarker(r rune) bool { return nameMarker <= r && r < generatedMarker }

// startsUnknownPart reports whether r is a placeholder or the first rune of a symbol.
func startsUnknownPart(r rune) bool { return isMarker(r) || IsPlaceholder(r) }
