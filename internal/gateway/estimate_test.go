package gateway

import "testing"

// The counts are those of Llama 3.1's tokenizer.
func TestEstimatesAreNearARealTokenizer(t *testing.T) {
	for text, tokens := range map[string]int64{
		"": 0,
		"The customer wrote that her parcel had not arrived, and asked whether the order could be sent again or " +
			"refunded.": 22,
		"for i, row := range rows {\n\tif err := w.Write(row.ID, values[i]); err != nil {\n\t\treturn err\n\t}\n}\n": 30,
		`{"order_id": "W2378156", "items": [{"price": 272.33, "color": "black"}], "status": "delivered"}`:            35,
		"客户来信说她的包裹还没有到，想知道能不能重新发货，或者办理退款。":                                                                           25,
		"お客様から、荷物がまだ届いていないので再送か返金ができるかという問い合わせがありました。":                                                               28,
		"Клиентка написала, что посылка не пришла, и спросила, можно ли отправить заказ заново.":                     28,
	} {
		within(t, text, EstimateText(text), tokens*9/10, tokens*13/10)
	}
}
