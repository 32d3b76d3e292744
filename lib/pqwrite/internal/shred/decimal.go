package shred

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/parquet/schema"
)

// The most digits that fit in 4, 8, 16 and 32 bytes.
const (
	digits32  = 9
	digits64  = 18
	digits128 = 38
	digits256 = 76
)

// decimalLeaf stores a decimal in as few bytes as its precision allows. Parquet wants
// 0 <= scale <= precision, so other types widen: (5, -2) to (7, 0), and (2, 5) to (5, 5).
func decimalLeaf(source arrow.DecimalType) (*leaf, error) {
	scale := max(source.GetScale(), 0)
	shift := int64(scale) - int64(source.GetScale())
	digits := max(int64(source.GetPrecision())+shift, int64(scale))
	if source.GetPrecision() < 1 || digits > digits256 {
		return nil, fmt.Errorf("the type %s does not fit a decimal of 1 to %d digits", source, digits256)
	}
	precision := int32(digits)
	var readAs arrow.DataType = &arrow.Decimal128Type{Precision: precision, Scale: scale}
	if precision > digits128 || source.ID() == arrow.DECIMAL256 {
		readAs = &arrow.Decimal256Type{Precision: precision, Scale: scale}
	}
	logical := schema.NewDecimalLogicalType(precision, scale)
	d := decimals{source: source, limit: decimal256.GetScaleMultiplier(int(source.GetPrecision())), shift: int(shift)}
	switch {
	case precision <= digits32:
		return int32Leaf(readAs, logical, decimalsAsIntegers[int32](d)), nil
	case precision <= digits64:
		return int64Leaf(readAs, logical, decimalsAsIntegers[int64](d)), nil
	}
	width := decimal256.GetMaxValue(precision).BigInt().BitLen()/8 + 1
	return fixedLeaf(readAs, logical, width, d.asBigEndian(width)), nil
}

// decimals reads the values of one decimal type.
type decimals struct {
	source arrow.DecimalType
	limit  decimal256.Num // the least magnitude that exceeds the precision
	shift  int            // digits to append, for a negative scale
}

func (d *decimals) tooLarge(v decimal256.Num) error {
	return fmt.Errorf("the value %s has too many digits for its type, %s", v.ToString(d.source.GetScale()), d.source)
}

// at returns the value in slot i, checked and rescaled.
func (d *decimals) at(s *slots, i int) (decimal256.Num, error) {
	var v decimal256.Num
	switch d.source.ID() {
	case arrow.DECIMAL32:
		v = decimal256.FromI64(int64(elements[int32](s.data, 1)[i]))
	case arrow.DECIMAL64:
		v = decimal256.FromI64(elements[int64](s.data, 1)[i])
	case arrow.DECIMAL128:
		v = decimal256.FromDecimal128(elements[decimal128.Num](s.data, 1)[i])
	default:
		v = elements[decimal256.Num](s.data, 1)[i]
	}
	if !v.Less(d.limit) || !v.Greater(d.limit.Negate()) {
		return v, d.tooLarge(v)
	}
	// arrow-go multiplies through big.Int.
	for range d.shift {
		twice := v.Add(v)
		fourfold := twice.Add(twice)
		v = fourfold.Add(fourfold).Add(twice)
	}
	return v, nil
}

func decimalsAsIntegers[D int32 | int64](d decimals) copier {
	largest := int64(d.limit.LowBits()) - 1
	switch bits := d.source.BitWidth(); {
	case d.shift == 0 && bits == 8*sizeOf[D]():
		return func(out *Buffer, s *slots, lo, hi, count int) error {
			_ = copyNumbers[D, D](out, s, lo, hi, count)
			all := arrow.GetData[D](out.Values)
			for _, v := range all[len(all)-count:] {
				if uint64(int64(v)+largest) > uint64(2*largest) {
					return d.tooLarge(decimal256.FromI64(int64(v)))
				}
			}
			return nil
		}
	case d.shift == 0 && bits == 128:
		return converted(func(v decimal128.Num) (D, error) {
			low := int64(v.LowBits())
			if v.HighBits() != low>>63 || low > largest || low < -largest {
				return 0, d.tooLarge(decimal256.FromDecimal128(v))
			}
			return D(low), nil
		})
	}
	return func(out *Buffer, s *slots, lo, hi, count int) error {
		to := extend[D](out, count)
		for i := range s.each(lo, hi) {
			v, err := d.at(s, i)
			if err != nil {
				return err
			}
			to[0], to = D(v.LowBits()), to[1:]
		}
		return nil
	}
}

func (d *decimals) asBigEndian(width int) copier {
	return func(out *Buffer, s *slots, lo, hi, _ int) error {
		var whole [32]byte
		for i := range s.each(lo, hi) {
			v, err := d.at(s, i)
			if err != nil {
				return err
			}
			for j, word := range v.Array() {
				binary.BigEndian.PutUint64(whole[24-8*j:], word)
			}
			out.Values = append(out.Values, whole[32-width:]...)
		}
		return nil
	}
}
