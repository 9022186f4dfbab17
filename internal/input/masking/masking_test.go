package masking

import "testing"

func TestSecrets(t *testing.T) {
	secret := func(field string, value any) map[string]any { return map[string]any{"kind": "Secret", field: value} }
	for name, tc := range map[string]struct {
		reason        string
		object        map[string]any
		message, want string
	}{
		"Plain":     {"A value is masked, and its key is not.", secret("stringData", map[string]any{"password": "hunter2"}), "password: hunter2", "password: (masked)"},
		"Encoded":   {"The API server turns stringData into data.", secret("stringData", map[string]any{"a": "hunter2"}), "aHVudGVyMg==", "(masked)"},
		"Decoded":   {"A webhook may quote what it decoded.", secret("data", map[string]any{"a": "aHVudGVyMg=="}), "hunter2 is weak", "(masked) is weak"},
		"Escaped":   {"A key has several lines.", secret("stringData", map[string]any{"a": "one\ntwo"}), `"one\ntwo"`, `"(masked)"`},
		"GoQuoted":  {"Go escapes less than JSON does.", secret("stringData", map[string]any{"a": `a<b"c&d`}), `"a<b\"c&d"`, `"(masked)"`},
		"Both":      {"What was decoded may then be escaped.", secret("data", map[string]any{"a": "b25lCnR3bw=="}), `"one\ntwo"`, `"(masked)"`},
		"Nested":    {"The longer value goes first.", secret("stringData", map[string]any{"a": "hunter2", "b": "me:hunter2@db"}), "me:hunter2@db", "(masked)"},
		"BadShape":  {"A list is wrong there, and so is quoted.", secret("stringData", []any{"hunter2"}), "[hunter2]", "[(masked)]"},
		"ConfigMap": {"Other kinds hold no secret.", map[string]any{"kind": "ConfigMap", "data": map[string]any{"a": "hunter2"}}, "hunter2", "hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Secrets(tc.message, tc.object); got != tc.want {
				t.Errorf("%s\ngot %q, want %q", tc.reason, got, tc.want)
			}
		})
	}
}

func TestShortValuesAreMaskedOnlyInContext(t *testing.T) {
	for _, tc := range []struct{ value, message, want string }{
		{"4711", "the PIN 4711 is too weak.", "the PIN (masked) is too weak."},
		{"4711", "4711", "(masked)"},
		{"4711", "NDcxMQ== is refused", "(masked) is refused"},
		{"shop", "Deployment shop/shop-web: no workshop", "Deployment shop/shop-web: no workshop"},
		{"abc", `Invalid value: "abc": abcd is not abc`, `Invalid value: "(masked)": abcd is not abc`},
		{"abc", `{\"pin\":\"abc\"}`, `{\"pin\":\"(masked)\"}`},
		{"abc", "too weak: abc", "too weak: (masked)"},
		{"abc", "pin=abc&again=abc user=abcd", "pin=(masked)&again=(masked) user=abcd"},
		{"abc", "db://me:abc@db map[pin:abc]", "db://me:(masked)@db map[pin:(masked)]"},
		{"abc", "YWJj", "(masked)"},
		{"1", "web:1: 1 of 2 ready, exit code 1", "web:1: 1 of 2 ready, exit code 1"},
		{"1", "Invalid value: 1: must be a string", "Invalid value: (masked): must be a string"},
		{"1", "1", "1"},
		{"true", `"true" is not true`, `"(masked)" is not true`},
		{"", `""`, `""`},
	} {
		if got := Secrets(tc.message, map[string]any{"kind": "Secret", "stringData": map[string]any{"a": tc.value}}); got != tc.want {
			t.Errorf("with the value %q, got %q, want %q", tc.value, got, tc.want)
		}
	}
}

func TestAShortValueIsFoundInAnObjectOnlyWhereItWouldBeMasked(t *testing.T) {
	masker := Masker{"4711", "v1", "1"}
	object := map[string]any{"apiVersion": "v1", "replicas": int64(1), "image": "web:1", "pin": int64(4711)}
	if found := masker.FoundIn(object); len(found) != 1 || found[0] != "4711" {
		t.Errorf("found %q, want only the PIN", found)
	}
}
