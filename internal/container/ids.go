package container

import (
	"encoding/base64"
	"encoding/hex"
	"math/big"
	"strings"
)

// The sizes of ids, in bytes.
const (
	traceIDSize = 16
	spanIDSize  = 8
)

// normalID returns an id of size bytes as lower-case hex if it is hex, a UUID or base64. Any other id
// stays as it is, and one of only zeros is none.
func normalID(text string, size int) string {
	if isNormalID(text, size) {
		return text
	}

	id := text

	// X-Ray writes a trace id as a version, 8 digits and 24.
	if size == traceIDSize && len(text) == 35 && strings.HasPrefix(text, "1-") {
		text = text[2:]
	}

	if digits := strings.ReplaceAll(strings.TrimPrefix(text, "0x"), "-", ""); isHex(digits) && len(digits) <= 2*size {
		// Some stores drop leading zeros.
		id = strings.Repeat("0", 2*size-len(digits)) + strings.ToLower(digits)
	} else if raw := fromBase64(text); len(raw) == size {
		id = hex.EncodeToString(raw)
	}

	if strings.Trim(id, "0") == "" {
		id = ""
	}

	return id
}

func isNormalID(text string, size int) bool {
	for _, c := range []byte(text) {
		if c-'0' > 9 && c-'a' > 5 {
			return false
		}
	}

	return len(text) == 2*size && strings.TrimLeft(text, "0") != ""
}

// decimalID is [normalID] for the digits of an integer. A number with a fraction or an exponent has lost its digits.
func decimalID(digits string, size int) (string, bool) {
	const longest = 39

	if len(digits) > longest {
		return "", false
	}

	n, ok := new(big.Int).SetString(digits, 10)
	if !ok || n.Sign() < 0 || n.BitLen() > 8*size {
		return "", false
	}

	return normalID(n.Text(16), size), true
}

// isNoID reports whether the text is how some language prints a missing value.
func isNoID(text string) bool {
	switch text {
	case "None", "null", "NULL", "undefined", "nan", "NaN", "<NA>", `\N`:
		return true
	default:
		return false
	}
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func fromBase64(text string) []byte {
	for _, encoding := range []*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
		if raw, err := encoding.DecodeString(strings.TrimRight(text, "=")); err == nil {
			return raw
		}
	}

	return nil
}
