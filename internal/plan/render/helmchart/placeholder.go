package helmchart

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"time"
)

// placeholderPrefix starts every placeholder that is long enough, so that nobody mistakes one for a password.
const placeholderPrefix = "standin"

// placeholders lists every Helm function whose result differs from call to call. Each entry makes a repeatable value of
// the same shape.
var placeholders = map[string]func(random *rand.Rand, args []any) any{
	"randAlpha":    lettersPlaceholder,
	"randAlphaNum": lettersPlaceholder,
	"randAscii":    lettersPlaceholder,
	"randNumeric":  func(random *rand.Rand, args []any) any { return pick(random, "123456789", args[0].(int)) },
	"randBytes": func(random *rand.Rand, args []any) any {
		return base64.StdEncoding.EncodeToString([]byte(letters(random, args[0].(int))))
	},
	"randInt": func(random *rand.Rand, args []any) any {
		return args[0].(int) + random.IntN(args[1].(int)-args[0].(int))
	},
	"uuidv4": func(random *rand.Rand, _ []any) any {
		return "00000000-0000-4000-8000-" + pick(random, "0123456789abcdef", 12)
	},
	"shuffle": func(random *rand.Rand, args []any) any {
		runes := []rune(args[0].(string))
		random.Shuffle(len(runes), func(i, j int) { runes[i], runes[j] = runes[j], runes[i] })
		return string(runes)
	},
	"now": func(random *rand.Rand, _ []any) any { return time.Unix(random.Int64N(1e9), 0).UTC() },
	"ago": func(random *rand.Rand, _ []any) any { return fmt.Sprint(random.IntN(1e9), "s") },

	"bcrypt":        textPlaceholder,
	"encryptAES":    textPlaceholder,
	"genPrivateKey": textPlaceholder,
	"htpasswd":      func(random *rand.Rand, args []any) any { return args[0].(string) + ":" + letters(random, 24) },

	"genCA":                    certificatePlaceholder,
	"genCAWithKey":             certificatePlaceholder,
	"genSelfSignedCert":        certificatePlaceholder,
	"genSelfSignedCertWithKey": certificatePlaceholder,
	"genSignedCert":            certificatePlaceholder,
	"genSignedCertWithKey":     certificatePlaceholder,
}

// A certificate has the same fields as Sprig's certificate type.
type certificate struct{ Cert, Key string }

func lettersPlaceholder(random *rand.Rand, args []any) any { return letters(random, args[0].(int)) }

func textPlaceholder(random *rand.Rand, _ []any) any { return letters(random, 24) }

func certificatePlaceholder(random *rand.Rand, _ []any) any {
	return certificate{letters(random, 24), letters(random, 24)}
}

func letters(random *rand.Rand, length int) string {
	const alphabet, distinct = "abcdefghijklmnopqrstuvwxyz", 5
	if length < len(placeholderPrefix)+distinct {
		return pick(random, alphabet, length)
	}
	return placeholderPrefix + pick(random, alphabet, length-len(placeholderPrefix))
}

func pick(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, max(length, 0))
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

func seed(text string) *rand.Rand { return rand.New(rand.NewChaCha8(sha256.Sum256([]byte(text)))) }

// textsOf returns the parts of a placeholder that are long enough to be recognized among other text.
func textsOf(placeholder any) []string {
	const distinct = 8
	switch v := placeholder.(type) {
	case certificate:
		return []string{v.Cert, v.Key}
	case string:
		if len(v) >= distinct {
			return []string{v}
		}
	}
	return nil
}
