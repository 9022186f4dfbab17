package helm

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/flotilla-oam/flotilla/internal/input"
)

// ComponentType is the name of KubeVela's definition for charts.
const ComponentType = "helmchart"

// Properties are those of a helmchart component.
type Properties struct {
	Chart   ChartReference `json:"chart"`
	Release Release        `json:"release,omitzero"`
	// Values override those from ValuesFrom. Within ValuesFrom, a later entry overrides an earlier one.
	Values       map[string]any    `json:"values,omitempty"`
	ValuesFrom   []ValuesReference `json:"valuesFrom,omitempty"`
	HealthStatus []HealthCriterion `json:"healthStatus,omitempty"`
	Options      Options           `json:"options,omitzero"`
}

// A ChartReference says where a chart is.
type ChartReference struct {
	// Source is an oci:// address, the URL of an archive, or a chart's name in RepoURL.
	Source  string `json:"source"`
	RepoURL string `json:"repoURL,omitempty"`
	// Version is a version, a range of versions, a tag, or latest, which is the default.
	Version string `json:"version,omitempty"`
	Auth    Auth   `json:"auth,omitzero"`
}

// Auth says how to log in to a chart's server.
type Auth struct {
	SecretRef *SecretReference `json:"secretRef,omitempty"`
}

// A SecretReference names a Secret on the hub.
type SecretReference struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
}

// A Release is what the chart sees as .Release. A Use supplies the defaults.
type Release struct {
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
}

// A ValuesReference names a key of a ConfigMap or Secret on the hub that holds values.
type ValuesReference struct {
	Kind      string `json:"kind"`
	Name      string `json:"name"`
	Namespace string `json:"namespace,omitempty"`
	Key       string `json:"key,omitempty"`
	// Optional allows the object or its key to be missing.
	Optional bool `json:"optional,omitempty"`
}

// A HealthCriterion is a condition that one of the chart's objects must have.
type HealthCriterion struct {
	Resource struct {
		Kind string `json:"kind"`
		// Name is empty for the first object of the kind.
		Name string `json:"name,omitempty"`
	} `json:"resource"`
	Condition struct {
		Type string `json:"type"`
		// Status is True or False. Decode fills in True.
		Status metav1.ConditionStatus `json:"status,omitempty"`
	} `json:"condition"`
}

// Options adjust how a chart is installed. A nil pointer means true.
type Options struct {
	IncludeCRDs     *bool `json:"includeCRDs,omitempty"`
	SkipTests       *bool `json:"skipTests,omitempty"`
	SkipHooks       bool  `json:"skipHooks,omitempty"`
	CreateNamespace *bool `json:"createNamespace,omitempty"`

	// The remaining options configure Helm's own installer or KubeVela's cache, which Flotilla does not use.
	Timeout       string       `json:"timeout,omitempty"`
	MaxHistory    int          `json:"maxHistory,omitempty"`
	Atomic        bool         `json:"atomic,omitempty"`
	Wait          bool         `json:"wait,omitempty"`
	Force         bool         `json:"force,omitempty"`
	RecreatePods  bool         `json:"recreatePods,omitempty"`
	CleanupOnFail bool         `json:"cleanupOnFail,omitempty"`
	Cache         CacheOptions `json:"cache,omitzero"`
}

// CacheOptions are accepted so that an Application written for KubeVela is valid.
type CacheOptions struct {
	Key          string `json:"key,omitempty"`
	TTL          string `json:"ttl,omitempty"`
	ImmutableTTL string `json:"immutableTTL,omitempty"`
	MutableTTL   string `json:"mutableTTL,omitempty"`
}

// Decode reads and checks a component's properties, which are at path.
func Decode(data []byte, path *field.Path) (*Properties, input.Problems) {
	var p Properties
	if problems := input.Decode(data, &p, path); len(problems) > 0 {
		return nil, problems
	}
	for i := range p.HealthStatus {
		condition := &p.HealthStatus[i].Condition
		condition.Status = cmp.Or(condition.Status, metav1.ConditionTrue)
	}
	if problems := p.check(path); len(problems) > 0 {
		return nil, problems
	}
	return &p, nil
}
