package helmchart

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/crypto/bcrypt"
	"k8s.io/client-go/util/cert"
)

// Candidates are the live texts of the fields that depend on a call.
type Candidates struct {
	Texts []string
	// Hidden is set if no field has the call's value unchanged.
	Hidden bool
}

// A recognizer finds, in some texts, the values that its function could have returned for the given arguments.
type recognizer func(g *generator, texts string, args []any) []any

// recognizers has the functions whose results can be checked against their arguments.
var recognizers = map[string]recognizer{
	"bcrypt": func(_ *generator, texts string, args []any) []any { return hashesOf(texts, "", args[0].(string)) },
	"htpasswd": func(_ *generator, texts string, args []any) []any {
		return hashesOf(texts, args[0].(string)+":", args[1].(string))
	},
	"encryptAES":    ciphertextsOf,
	"genPrivateKey": privateKeysOf,

	"genCA":                    certificatesOf,
	"genCAWithKey":             certificatesOf,
	"genSelfSignedCert":        certificatesOf,
	"genSelfSignedCertWithKey": certificatesOf,
	"genSignedCert":            certificatesOf,
	"genSignedCertWithKey":     certificatesOf,
}

// lostKey takes the place of a certificate's key that is in no object, as is usual for a certificate authority. It is
// stored, so its text must not change.
const lostKey = "the key of this certificate was not kept"

var (
	bcryptHash = regexp.MustCompile(`\$2[aby]\$\d\d\$[./A-Za-z0-9]{53}`)
	base64Word = regexp.MustCompile(`[A-Za-z0-9+/]{22,}=*`)
	indent     = regexp.MustCompile(`(?m)^[ \t]+`)
)

// isReadable reports whether a text contains a hash, a key or a certificate in the form that the chart generated.
func isReadable(text string) bool { return bcryptHash.MatchString(text) || len(pemBlocks(text)) > 0 }

// recognize returns the value that the cluster has for a call, or nil. No two calls get the same value.
func (g *generator) recognize(call Call, args []any) json.RawMessage {
	candidate, has := g.Candidates[call.ID]
	if !has {
		return nil
	}
	for _, found := range recognizers[call.Function](g, strings.Join(candidate.Texts, "\n"), args) {
		if value, _ := json.Marshal(found); !slices.Contains(g.recognized, string(value)) { // It is a text or a certificate.
			g.recognized = append(g.recognized, string(value))
			return value
		}
	}
	return nil
}

func hashesOf(texts, prefix, password string) (hashes []any) {
	for _, hash := range bcryptHash.FindAllString(texts, -1) {
		if bcrypt.CompareHashAndPassword([]byte(hash), []byte(password)) == nil {
			hashes = append(hashes, prefix+hash)
		}
	}
	return hashes
}

func ciphertextsOf(_ *generator, texts string, args []any) (ciphertexts []any) {
	decrypts := func(word string) bool {
		defer func() { _ = recover() }() // Sprig panics on what it did not encrypt with this password.
		plain, err := sprigFunctions()["decryptAES"].(func(string, string) (string, error))(args[0].(string), word)
		return err == nil && plain == args[1]
	}
	for _, word := range base64Word.FindAllString(texts, -1) {
		if decrypts(word) {
			ciphertexts = append(ciphertexts, word)
		}
	}
	return ciphertexts
}

func privateKeysOf(_ *generator, texts string, args []any) (keys []any) {
	blockType := map[any]string{"": "RSA ", "rsa": "RSA ", "dsa": "DSA ", "ecdsa": "EC "}[args[0]] + "PRIVATE KEY"
	for _, block := range pemBlocks(texts) {
		if block.Type == blockType {
			keys = append(keys, string(pem.EncodeToMemory(block)))
		}
	}
	return keys
}

// A certificateRequest has the arguments of any of the functions that make a certificate.
type certificateRequest struct {
	commonName string
	isCA       bool
	// hosts has the addresses and the names, sorted.
	hosts []string
	// authority and key are empty unless they are given.
	authority, key string
}

func requestOf(args []any) certificateRequest {
	request := certificateRequest{commonName: args[0].(string), isCA: true}
	for _, arg := range args[1:] {
		switch v := arg.(type) {
		case int:
		case string:
			request.key = v
		case []any:
			request.isCA = false
			for _, host := range v {
				name := fmt.Sprint(host)
				if address := net.ParseIP(name); address != nil {
					name = address.String()
				}
				request.hosts = append(request.hosts, name)
			}
		default:
			data, _ := json.Marshal(v) // It is Sprig's own type of certificate.
			request.authority = certificateIn(data).Cert
		}
	}
	slices.Sort(request.hosts)
	return request
}

func certificatesOf(g *generator, texts string, args []any) (certificates []any) {
	request, blocks := requestOf(args), pemBlocks(texts)
	if slices.Contains(g.hiddenAuthorities, request.authority) {
		request.authority = "" // No object has the authority, so none can conflict with the one that signed.
	}
	keys := []string{request.key}
	if request.key == "" {
		for _, block := range blocks {
			keys = append(keys, string(pem.EncodeToMemory(block)))
		}
	}
	for _, block := range blocks {
		parsed, err := x509.ParseCertificate(block.Bytes)
		if err != nil || !request.isMetBy(parsed) {
			continue
		}
		text := pem.EncodeToMemory(block)
		if i := slices.IndexFunc(keys, func(key string) bool {
			_, err := tls.X509KeyPair(text, []byte(key))
			return err == nil
		}); i >= 0 {
			certificates = append(certificates, certificate{string(text), keys[i]})
		} else if request.key == "" {
			certificates = append(certificates, certificate{string(text), lostKey})
		}
	}
	return certificates
}

func (r certificateRequest) isMetBy(c *x509.Certificate) bool {
	hosts := slices.Clone(c.DNSNames)
	for _, address := range c.IPAddresses {
		hosts = append(hosts, address.String())
	}
	if slices.Sort(hosts); c.Subject.CommonName != r.commonName || c.IsCA != r.isCA || !slices.Equal(hosts, r.hosts) || time.Now().After(c.NotAfter) {
		return false
	}
	if r.authority == "" {
		return true
	}
	authorities, err := cert.ParseCertsPEM([]byte(r.authority))
	return err == nil && c.CheckSignatureFrom(authorities[0]) == nil
}

// pemBlocks returns the PEM blocks in a text. That includes blocks that are indented, or in base64 within a line, as in
// a configuration file.
func pemBlocks(text string) (blocks []*pem.Block) {
	rest := []byte(indent.ReplaceAllString(text, ""))
	for _, word := range base64Word.FindAllString(text, -1) {
		if decoded, err := base64.StdEncoding.DecodeString(word); err == nil && strings.HasPrefix(string(decoded), "-----BEGIN ") {
			rest = append(append(rest, '\n'), decoded...)
		}
	}
	for {
		var block *pem.Block
		if block, rest = pem.Decode(rest); block == nil {
			return blocks
		}
		blocks = append(blocks, block)
	}
}

// certificateIn decodes a generated value as a certificate. The result is empty for any other value.
func certificateIn(value json.RawMessage) (c certificate) {
	_ = json.Unmarshal(value, &c)
	return c
}
