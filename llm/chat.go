package llm

// Chat is a request for the next message of a conversation.
type Chat struct {
	Messages []Message

	// Tools are those that the model may call, unless NoCalls says that it must now answer.
	Tools   []Tool
	NoCalls bool

	// Schema, if set, is the JSON Schema that the content of the reply must meet.
	Schema string

	// Temperature, Seed and MaxTokens are left to the gateway where they are nil or 0. MaxTokens bounds the reply.
	Temperature *float64
	Seed        *int64
	MaxTokens   int

	// Args, if set, is a JSON object of further fields for the request, such as {"top_p": 0.9}.
	Args string

	// Scope sets stored answers apart: one is reused only for a chat of the same scope. It is not sent.
	Scope string

	// Rows are the _ids of the rows that it quotes. Erasing one of them deletes the stored answer. They are not sent.
	Rows []string
}

// The roles of a [Message].
const (
	System     = "system"
	User       = "user"
	Assistant  = "assistant"
	ToolResult = "tool"
)

// Message is one turn of a conversation.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`

	// Calls are an assistant's, and CallID names the one that a tool's result answers.
	Calls  []Call `json:"calls,omitempty"`
	CallID string `json:"call_id,omitempty"`
}

// Tool describes a function that the model may call.
type Tool struct {
	Name        string `json:"name"`
	Description string `json:"description"`

	// Parameters is the JSON Schema of its arguments.
	Parameters string `json:"parameters"`
}

// Call asks for a tool to be run. Arguments is as the model wrote it, and so may be no JSON.
type Call struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Reply is what a model wrote.
type Reply struct {
	Content string `json:"content,omitempty"`
	Calls   []Call `json:"calls,omitempty"`

	// Model is the name that the gateway answered under, which may carry a date or a version.
	Model string `json:"model"`
}
