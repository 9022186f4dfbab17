package conceal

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
		"Short":     {"Short values are ordinary words.", secret("stringData", map[string]any{"a": "true"}), "not true", "not true"},
		"ConfigMap": {"Other kinds hold no secret.", map[string]any{"kind": "ConfigMap", "data": map[string]any{"a": "hunter2"}}, "hunter2", "hunter2"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := Secrets(tc.message, tc.object); got != tc.want {
				t.Errorf("%s\ngot %q, want %q", tc.reason, got, tc.want)
			}
		})
	}
}
