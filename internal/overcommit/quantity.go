package overcommit

import (
	"errors"
	"math"
	"regexp"

	"gopkg.in/inf.v0"
	"k8s.io/apimachinery/pkg/api/resource"
)

// A Quantity is a resource.Quantity with exact arithmetic that never changes its operands.
type Quantity struct{ resource.Quantity }

var (
	milli     = Quantity{resource.MustParse("1m")}
	megabyte  = Quantity{resource.MustParse("1M")}
	mebibyte  = Quantity{resource.MustParse("1Mi")}
	gibibyte  = Quantity{resource.MustParse("1Gi")}
	unbounded = fromInt(math.MaxInt64)

	// tooLong matches a long exponent or a long number, which Kubernetes' parser would take minutes to parse.
	tooLong = regexp.MustCompile(`[eE][-+]?\d{3}|.{64}`)
)

func fromInt(n int64) Quantity { return Quantity{*resource.NewQuantity(n, resource.DecimalSI)} }

// UnmarshalJSON parses a quantity, and rounds and formats it as the API server would.
func (q *Quantity) UnmarshalJSON(text []byte) (err error) {
	if tooLong.Match(text) || q.Quantity.UnmarshalJSON(text) != nil || q.Sign() < 0 || unbounded.lessThan(*q) {
		return errors.New("write a quantity from 0 to 8Ei, such as 500m or 128Mi")
	}
	q.RoundUp(resource.Milli)
	q.Quantity, err = resource.ParseQuantity(q.String())
	return err
}

func (q Quantity) lessThan(other Quantity) bool { return q.Cmp(other.Quantity) < 0 }

func (q Quantity) atLeast(floor Quantity) Quantity {
	if q.lessThan(floor) {
		return floor
	}
	return q
}

func (q Quantity) atMost(ceiling Quantity) Quantity {
	if ceiling.lessThan(q) {
		return ceiling
	}
	return q
}

// Plus returns the sum, in the format of the first operand that is not zero.
func (q Quantity) Plus(other Quantity) Quantity {
	sum := q.DeepCopy()
	sum.Add(other.Quantity)
	return Quantity{sum}
}

// Times returns the quantity multiplied by n.
func (q Quantity) Times(n int64) Quantity {
	product := q.DeepCopy()
	product.Mul(n)
	return Quantity{product}
}

func (q Quantity) minus(other Quantity) Quantity { return q.Plus(other.Times(-1)) }

// scaled returns q × numerator ÷ denominator, rounded to a multiple of unit and in the format of unit.
func (q Quantity) scaled(numerator, denominator, unit Quantity, round inf.Rounder) Quantity {
	times := func(a, b *inf.Dec) *inf.Dec { return new(inf.Dec).Mul(a, b) }
	units := new(inf.Dec).QuoRound(times(q.AsDec(), numerator.AsDec()), times(denominator.AsDec(), unit.AsDec()), 0, round)
	return Quantity{*resource.NewDecimalQuantity(*times(units, unit.AsDec()), unit.Format)}
}
