package pqtable

import (
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/decimal256"
)

func TestTheTypeOfFolderNames(t *testing.T) {
	for want, cases := range map[string][]string{
		"int64":                 {"0,-5,9223372036854775807"},
		"decimal(38, 0)":        {"1,9223372036854775808"},
		"float64":               {"1.5,2,0.25", "2.0,-0.1"},
		"decimal(38, 2)":        {"1.50,-2.25", "0.10"},
		"bool":                  {"true,false", "True"},
		"date32":                {"2024-02-29,0001-01-01"},
		"timestamp[us]":         {"2024-01-01 10:00:00,2024-01-01T10:00:00.500000000"},
		"timestamp[us, tz=UTC]": {"2024-01-01 10:00:00Z,2024-01-01 10:00:00+01,2024-01-01 10:00:00-05:30"},
		"utf8": {
			"1,001004", "01,12", "+1", "-0", "1,", " 1", "1_000", "0x10", "12345E10", "1e5", "NaN", "Inf", ".5", "1.", "1.9,1.10", "2,2.0", "-0.0",
			"true,True", "TRUE,1", "2023-02-29", "2024-1-1", "2024-01", "2024-01-01,2024-01-01 10:00:00", "2024-01-01 10:00:00.000000001",
			"2024-01-01 10:00:00,2024-01-01 11:00:00Z", strings.Repeat("9", 39),
		},
	} {
		for _, texts := range cases {
			if got := inferKey(strings.Split(texts, ",")); got.String() != want {
				t.Errorf("%s: got %s, want %s", texts, got, want)
			}
		}
	}
}

func TestANumberInAFolderNameKeepsItsValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		text := fmt.Sprint(random.Int64()>>random.IntN(64) - 5)
		text += []string{"", fmt.Sprint(random.Uint32()), fmt.Sprint(".", random.Uint64()>>random.IntN(64))}[random.IntN(3)]
		printed := inferKey([]string{text}).repeated(text, 1).ValueStr(0)
		got, _ := new(big.Rat).SetString(printed)
		want, _ := new(big.Rat).SetString(text)
		if got.Cmp(want) != 0 {
			t.Fatalf("%s became %s", text, printed)
		}
	}
}

func TestProduct(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		a := decimal256.FromI64(int64(random.Uint64())).Mul(decimal256.GetScaleMultiplier(random.IntN(20)))
		b := decimal256.GetScaleMultiplier(random.IntN(38))
		if got := product(a.Array(), b.Array()); got != a.Mul(b).Array() {
			t.Fatalf("%v × %v: got %v", a, b, got)
		}
	}
}
