package pqwrite

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal256"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// generator makes random schemas and arrays. Every array, at every depth, is a slice of a longer one.
type generator struct{ *rand.Rand }

func seeded(seed int) generator { return generator{rand.New(rand.NewPCG(uint64(seed), 1))} }

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

var (
	primitive = arrow.PrimitiveTypes
	fixed     = arrow.FixedWidthTypes
	text      = arrow.DataType(arrow.BinaryTypes.String)

	leafTypes = []arrow.DataType{
		arrow.Null, fixed.Boolean, primitive.Int8, primitive.Int16, primitive.Int32, primitive.Int64,
		primitive.Uint8, primitive.Uint16, primitive.Uint32, primitive.Uint64,
		fixed.Float16, primitive.Float32, primitive.Float64, fixed.Date32, fixed.Date64,
		fixed.Time32s, fixed.Time32ms, fixed.Time64us, fixed.Time64ns, fixed.Duration_s, fixed.Duration_ns,
		fixed.Timestamp_s, fixed.Timestamp_ms, fixed.Timestamp_us, &arrow.TimestampType{Unit: arrow.Microsecond},
		&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "America/New_York"},
		text, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
		arrow.BinaryTypes.Binary, arrow.BinaryTypes.LargeBinary, arrow.BinaryTypes.BinaryView,
		&arrow.FixedSizeBinaryType{ByteWidth: 4}, &arrow.FixedSizeBinaryType{ByteWidth: 11},
		fixed.MonthInterval, fixed.DayTimeInterval, fixed.MonthDayNanoInterval,
		&arrow.Decimal32Type{Precision: 9, Scale: 2}, &arrow.Decimal32Type{Precision: 2, Scale: 5},
		&arrow.Decimal32Type{Precision: 8, Scale: -3}, &arrow.Decimal64Type{Precision: 18, Scale: 4},
		&arrow.Decimal64Type{Precision: 5}, &arrow.Decimal64Type{Precision: 17, Scale: -4},
		&arrow.Decimal128Type{Precision: 9, Scale: 9}, &arrow.Decimal128Type{Precision: 18},
		&arrow.Decimal128Type{Precision: 19, Scale: 1}, &arrow.Decimal128Type{Precision: 38, Scale: 10},
		&arrow.Decimal128Type{Precision: 38, Scale: -2}, &arrow.Decimal256Type{Precision: 76, Scale: 20},
		&arrow.Decimal256Type{Precision: 12, Scale: 2},
	}
)

func (g generator) field(name string, depth int) arrow.Field {
	t := g.dataType(depth)
	return arrow.Field{Name: name, Type: t, Nullable: g.IntN(4) > 0 || t.ID() == arrow.NULL}
}

func (g generator) dataType(depth int) arrow.DataType {
	if depth == 0 || g.IntN(2) == 0 {
		return pick(g, leafTypes...)
	}
	child := g.field("item", depth-1)
	switch g.IntN(9) {
	case 0:
		return arrow.ListOfField(child)
	case 1:
		return arrow.LargeListOfField(child)
	case 2:
		return arrow.FixedSizeListOfField(int32(1+g.IntN(3)), child)
	case 3:
		return arrow.ListViewOfField(child)
	case 4:
		return arrow.LargeListViewOfField(child)
	case 5:
		return arrow.MapOfFields(arrow.Field{Type: pick(g, text, primitive.Int32)}, child)
	case 6:
		index := pick(g, primitive.Int8, primitive.Uint8, primitive.Int16, primitive.Uint32, primitive.Int64)
		return &arrow.DictionaryType{IndexType: index, ValueType: pick(g, text, pick(g, leafTypes[1:]...), arrow.DataType(arrow.ListOf(text)))}
	case 7:
		return arrow.RunEndEncodedOf(primitive.Int32, pick(g, leafTypes[1:]...))
	}
	return arrow.StructOf(child, g.field("b.c", depth-1))
}

func (g generator) batch(schema *arrow.Schema, rows int) arrow.RecordBatch {
	var columns []arrow.Array
	for _, field := range schema.Fields() {
		columns = append(columns, array.MakeFromData(g.data(field, rows)))
	}
	return array.NewRecordBatch(schema, columns, int64(rows))
}

func buffer[T arrow.FixedWidthType](values []T) *memory.Buffer {
	return memory.NewBufferBytes(arrow.GetBytes(values))
}

func integerBuffer(width int, values []int64) *memory.Buffer {
	var out []byte
	for i := range values {
		out = append(out, arrow.GetBytes(values[i : i+1])[:width]...)
	}
	return buffer(out)
}

func (g generator) data(field arrow.Field, rows int) arrow.ArrayData {
	offset := pick(g, 0, 0, 3, 8, 70)
	n := offset + rows
	validity, nullShare := make([]byte, (n+7)/8), pick(g, 0, 0.02, 0.5, 0.99, 1)
	for i := range n {
		bitutil.SetBitTo(validity, i, !field.Nullable || g.Float64() >= nullShare)
	}
	buffers := []*memory.Buffer{buffer(validity)}
	nulls := rows - bitutil.CountSetBits(validity, offset, rows)
	var children []arrow.ArrayData

	switch t := field.Type.(type) {
	case *arrow.NullType:
		return array.NewNull(rows).Data()
	case *arrow.DictionaryType:
		indices := make([]int64, n)
		for i := range indices {
			indices[i] = g.Int64N(20)
		}
		buffers = append(buffers, integerBuffer(t.IndexType.(arrow.FixedWidthDataType).Bytes(), indices))
		values := g.data(arrow.Field{Type: t.ValueType, Nullable: field.Nullable}, 20)
		return array.NewDataWithDictionary(t, rows, buffers, nulls, offset, values.(*array.Data))
	case *arrow.RunEndEncodedType:
		var ends []int32
		for end := 0; end <= n; {
			end += 1 + g.IntN(9)
			ends = append(ends, int32(end))
		}
		return array.NewData(t, rows, []*memory.Buffer{nil}, []arrow.ArrayData{
			array.NewData(t.RunEnds(), len(ends), []*memory.Buffer{nil, buffer(ends)}, nil, 0, 0),
			g.data(arrow.Field{Type: t.Encoded(), Nullable: field.Nullable}, len(ends)),
		}, 0, offset)
	case *arrow.StructType:
		for _, member := range t.Fields() {
			children = append(children, g.data(member, n))
		}
	case *arrow.FixedSizeListType:
		children = append(children, g.data(t.ElemField(), n*int(t.Len())))
	case arrow.ListLikeType:
		width := t.Layout().Buffers[1].ByteWidth
		offsets, sizes := make([]int64, n+1), make([]int64, n)
		for i := range n {
			sizes[i] = g.Int64N(4)
			offsets[i+1] = offsets[i] + sizes[i]
		}
		children = append(children, g.data(t.ElemField(), int(offsets[n])))
		if t.ID() != arrow.LIST_VIEW && t.ID() != arrow.LARGE_LIST_VIEW {
			buffers = append(buffers, integerBuffer(width, offsets))
			break
		}
		for i := range n {
			offsets[i] = g.Int64N(offsets[n] - sizes[i] + 1)
		}
		buffers = append(buffers, integerBuffer(width, offsets[:n]), integerBuffer(width, sizes))
	case arrow.BinaryDataType:
		builder := array.NewBuilder(memory.DefaultAllocator, t)
		for _, value := range g.values(n, g.word) {
			_ = builder.AppendValueFromString(encodedFor(t, value))
		}
		buffers = append(buffers, builder.NewArray().Data().Buffers()[1:]...)
	case arrow.FixedWidthDataType:
		width, next := max(1, t.Bytes()), g.numbers(t)
		var values []byte
		for _, value := range g.values(n, next) {
			values = append(values, value[:width]...)
		}
		buffers = append(buffers, buffer(values))
	}
	return array.NewData(field.Type, rows, buffers, children, nulls, offset)
}

func encodedFor(t arrow.BinaryDataType, value []byte) string {
	if t.IsUtf8() {
		return string(value)
	}
	return base64.StdEncoding.EncodeToString(value)
}

// values returns n results of next that are all fresh, or few and repeated, so that each encoding is chosen.
func (g generator) values(n int, next func() []byte) [][]byte {
	values, distinct := make([][]byte, n), pick(g, 1, 2, 40, n, n)
	for i := range values {
		if i < distinct {
			values[i] = next()
		} else {
			values[i] = values[g.IntN(distinct)]
		}
	}
	return values
}

func (g generator) word() []byte {
	return []byte(pick(g, "", "é", fmt.Sprint(g.Uint32()), fmt.Sprint("a longer value ", g.Uint64()), strings.Repeat("z", g.IntN(270))))
}

// numbers returns a source of valid values of t, with its extremes among them.
func (g generator) numbers(t arrow.FixedWidthDataType) func() []byte {
	counter, style := g.Int64(), g.IntN(4)
	integer := func() int64 {
		switch style {
		case 0:
			counter += g.Int64N(100)
			return counter
		case 1:
			return pick[int64](g, 0, -1, math.MaxInt64, math.MinInt64, math.MaxInt32, math.MinInt32, 0x8000, 0x7ff<<52, 0xff<<23)
		case 2:
			return g.Int64N(2000) - 1000
		}
		return int64(g.Uint64())
	}
	return func() []byte {
		words := []int64{integer(), g.Int64N(1e15)*1000 - 5e17}
		switch t := t.(type) {
		case arrow.DecimalType:
			limit := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(t.GetPrecision())), nil)
			v := big.NewInt(words[0])
			switch style {
			case 1:
				v.Sub(limit, big.NewInt(1)).Mul(v, big.NewInt(g.Int64N(3)-1))
			case 3:
				v.Exp(v, big.NewInt(5), nil)
			}
			return arrow.GetBytes([]decimal256.Num{decimal256.FromBigInt(v.Rem(v, limit))})
		case *arrow.Date64Type:
			words[0] = int64(int32(words[0])) * 86400000
		case arrow.TemporalWithUnit:
			if t.TimeUnit() == arrow.Second {
				words[0] %= 86400
			}
		}
		return arrow.GetBytes(words)
	}
}
