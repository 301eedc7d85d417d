// The grammar of all three dialects. The actions only build the tree; the builders refuse the forms
// that a dialect lacks, and declarations that stand in the wrong place.

%require "3.8"
%language "c++"
%expect 0
%define api.namespace {dslc::syntax}
%define api.parser.class {Parser}
%define api.location.type {SourceRange}
%define api.token.raw
%define api.value.type variant
%define api.value.automove
%define parse.error custom
%define parse.lac full
%locations
%param {TokenStream &tokens}
%parse-param {ExprBuilder &expr} {StmtBuilder &stmt} {ProgramBuilder &program}

%code requires {
#include "frontend/syntax/program_builder.h"

namespace dslc::syntax {
class TokenStream;
}
}

%code {
#include "frontend/syntax/token_stream.h"

#define YYLLOC_DEFAULT(result, rhs, count) \
  result = count ? YYRHSLOC(rhs, 1).to(YYRHSLOC(rhs, count)) : endOf(YYRHSLOC(rhs, 0))

namespace dslc::syntax {
using namespace ast;
using enum Operator;

static int yylex(Parser::value_type *, SourceRange *range, TokenStream &tokens) {
  Token token = tokens.next();
  *range = tokens.rangeOf(token);
  return token.kind;
}

template <class T, class U> static std::vector<T> append(std::vector<T> list, U last) {
  list.push_back(std::move(last));
  return list;
}
} // namespace dslc::syntax
}

// A token has no value: its text is found from its range.
%token End 0 "the end of the file"
%token Identifier "identifier" Integer "integer" Real "real" String "string"
%token TypeName "type-name"       // bool, int, real, string, vecN and matN
%token Word "word"                // a reserved word that stands where only a name can
%token Invalid "invalid"          // the lexer has reported it
%token BrokenHead "broken-head"   // error recovery puts it for a faulty `if (…)` or the like
%token Auto "auto" Break "break" Const "const" Continue "continue" CreateArray "create_array"
%token CreateCollection "create_collection" Die "die" Else "else" Export "export" Extern "extern"
%token False "false" Field "field" Foreach "foreach" Function "function" Global "global"
%token Identity "identity" If "if" Image "image" Import "import" In "in" Initialize "initialize"
%token Initially "initially" Input "input" Kernel "kernel" LoadImage "load_image"
%token LoadSequence "load_sequence" Nan "nan" New "new" Output "output" Print "print"
%token Return "return" Stabilize "stabilize" Start "start" Strand "strand" Struct "struct"
%token Tensor "tensor" True "true" Update "update" While "while" Zeros "zeros"
%token LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}"
%token Comma "," Semicolon ";" Hash "#" Period "." Bar "|" Assign "=" Bang "!"
%token PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
%token Nabla "∇" NablaOuter "∇⊗" NablaCross "∇×" NablaDot "∇•"
%token Span "span"                // `..` in 1.0, where it is not an operator
%token DotDot ".." DotDotLess "..<" BarBar "||" AmpAmp "&&" Less "<" LessEqual "<=" Equal "=="
%token NotEqual "!=" GreaterEqual ">=" Greater ">" Plus "+" Minus "-" At "@" Star "*" Slash "/"
%token Percent "%" CircledStar "⊛" Bullet "•" Times "×" CircledTimes "⊗" Colon ":" Caret "^"
%token ColonColon "::" Question "?"

%precedence WithoutElse
%precedence "else"
%nonassoc ".." "..<"
%left "||"
%left "&&"
%left "<" "<=" "==" "!=" ">=" ">"
%left "+" "-" "@"
%left "*" "/" "%" "⊛" "•" "×" "⊗" ":"

%type <ast::Expr *> expr binary unary power exponent base postfix derivative operand index place
%type <ast::Expr *> initializer strand_call condition
%type <Exprs> exprs optional_exprs indices shape targets
%type <ast::Type *> type keyword_type result element
%type <std::vector<const ast::Type *>> types
%type <ast::Stmt *> stmt block variable function
%type <std::vector<const ast::Stmt *>> stmts
%type <ast::Name> name word
%type <std::vector<ast::Name>> names generics
%type <ast::Argument> argument
%type <std::vector<ast::Argument>> arguments argument_list
%type <ast::Clause> clause
%type <std::vector<ast::Clause>> clauses
%type <ast::Parameter> parameter
%type <std::vector<ast::Parameter>> parameters parameter_list members
%type <ast::Function> signature
%type <ast::Operator> assignment nabla
%type <ast::Qualifier> qualifier
%type <ast::Linkage> linkage
%type <Item> item
%type <std::vector<Item>> items

%%

program
  : items                                       { program.finish($1); }

// The top level and a strand's body have one grammar, so that a misplaced item gets a plain message.
items
  : %empty                                      {}
  | items item                                  { $$ = append($1, $2); }
  | items ";"                                   { $$ = $1; expr.needsVersion2(@2, "an extra ';'"); }

item
  : stmt                                        { $$ = $1; }
  | method block                                { $$ = Method{@1, $2}; }
  | "strand" name parameters "{" items "}"      { $$ = program.strand($2, $3, $5); }
  | create "{" strand_call "|" clauses "}"      { $$ = program.creation(@1, @2, $3, $5); }
  | "initially" "[" strand_call "|" clauses "]" ";" { $$ = program.creation(@1, @2, $3, $5); }
  | "initially" "{" strand_call "|" clauses "}" ";" { $$ = program.creation(@1, @2, $3, $5); }

method: "initialize" | "start" | "update" | "stabilize" | "global"
create: "create_array" | "create_collection"

strand_call
  : name "(" arguments ")"                      { $$ = expr.call(@$, expr.name(@1), $3); }

// Statements

block
  : "{" stmts "}"                               { $$ = stmt.block(@$, @3, $2); }

stmts
  : %empty                                      {}
  | stmts stmt                                  { $$ = append($1, $2); }

stmt
  : block
  | function
  | variable ";"                                { $$ = stmt.qualify(@$, Qualifier::None, $1); }
  | qualifier variable ";"                      { $$ = stmt.qualify(@$, $1, $2); }
  | "struct" name "{" members "}"               { $$ = stmt.structure(@$, $2, $4); }
  | "import" name ";"                           { $$ = stmt.importModule(@$, $2); }
  | "import" String ";"                         { $$ = stmt.importFile(@$, @2); }
  | place assignment expr ";"                   { $$ = stmt.assign(@$, $1, @2, $2, $3); }
  | "(" targets ")" "=" expr ";"                { $$ = stmt.assign(@$, expr.parenthesized(@1.to(@3), $2), @4, None, $5); }
  | place ";"                                   { $$ = stmt.call(@$, $1); }
  | condition stmt %prec WithoutElse            { $$ = stmt.branch(@$, $1, $2, nullptr); }
  | condition stmt "else" stmt                  { $$ = stmt.branch(@$, $1, $2, $4); }
  | "while" "(" expr ")" stmt                   { $$ = stmt.whileLoop(@$, $3, $5); }
  | "foreach" "(" type name "in" expr ")" stmt  { $$ = stmt.foreachLoop(@$, $3, $4, $6, $8); }
  | "print" "(" optional_exprs ")" ";"          { $$ = stmt.print(@$, $3); }
  | "new" strand_call ";"                       { $$ = stmt.simple(StmtKind::New, @$, $2); }
  | "return" expr ";"                           { $$ = stmt.simple(StmtKind::Return, @$, $2); }
  | "return" ";"                                { $$ = stmt.simple(StmtKind::Return, @$);
                                                  expr.needsFull(@1, "'return' without a value"); }
  | "break" ";"                                 { $$ = stmt.simple(StmtKind::Break, @$); }
  | "continue" ";"                              { $$ = stmt.simple(StmtKind::Continue, @$); }
  | "stabilize" ";"                             { $$ = stmt.simple(StmtKind::Stabilize, @$); }
  | "die" ";"                                   { $$ = stmt.simple(StmtKind::Die, @$); }
  | error                                       { SourceRange skipped = tokens.skipStatement(@1);
                                                  if (!skipped) YYABORT;
                                                  yyclearin; yyerrok;
                                                  $$ = stmt.simple(StmtKind::Broken, skipped); }

condition
  : "if" "(" expr ")"                           { $$ = $3; }
  | BrokenHead                                  { $$ = nullptr; }

targets
  : place "," place                             { $$ = {$1, $3}; }
  | targets "," place                           { $$ = append($1, $3); }

assignment
  : "="                                         { $$ = None; }
  | "+="                                        { $$ = Add; }
  | "-="                                        { $$ = Subtract; }
  | "*="                                        { $$ = Multiply; }
  | "/="                                        { $$ = Divide; }
  | "%="                                        { $$ = Remainder; }

// What starts a statement. It turns out to be a type, the target of an assignment, or a call.
place
  : Identifier                                  { $$ = expr.name(@1); }
  | TypeName                                    { $$ = expr.name(@1); }
  | place "." word                              { $$ = expr.member(@$, $1, $3); }
  | place "(" arguments ")"                     { $$ = expr.call(@$, $1, $3); }
  | place "[" indices "]"                       { $$ = expr.index(@$, $1, @2, $3); }
  | place "[" "]"                               { $$ = expr.index(@$, $1, @2, {}); }
  | place "{" expr "}"                          { $$ = expr.index(@$, $1, @2, {$3}); }
  | place "{" "}"                               { $$ = expr.index(@$, $1, @2, {}); }

// Declarations

qualifier
  : "const"                                     { $$ = Qualifier::Const; }
  | "input"                                     { $$ = Qualifier::Input; }
  | "output"                                    { $$ = Qualifier::Output; }

variable
  : type name initializer                       { $$ = stmt.variable($1, $2, {}, $3); }
  | type name "(" String ")" initializer        { $$ = stmt.variable($1, $2, @4, $6); }
  | type name "(" name ")" "=" expr             { $$ = stmt.formula($1, $2, $4, $7); }
  | "auto" "(" names ")" "=" expr               { $$ = stmt.destructure(@5, $3, $6); }

initializer
  : %empty                                      { $$ = nullptr; }
  | "=" expr                                    { $$ = $2; }

function
  : signature "=" expr ";"                      { $$ = stmt.function(@$, $1, $3, nullptr); }
  | signature block                             { $$ = stmt.function(@$, $1, nullptr, $2); }
  | signature ";"                               { $$ = stmt.function(@$, $1, nullptr, nullptr); }

signature
  : linkage result name generics parameters     { $$ = {$1, $2, $3, $4, $5}; }

linkage
  : "function"                                  { $$ = Linkage::Internal; }
  | "export" "function"                         { $$ = Linkage::Export; }
  | "extern" "function"                         { $$ = Linkage::Extern; }

generics
  : %empty                                      {}
  | "<" names ">"                               { $$ = $2; expr.needsFull(@$, "a generic function"); }

parameters
  : "(" ")"                                     {}
  | "(" parameter_list ")"                      { $$ = $2; }

parameter_list
  : parameter                                   { $$ = {$1}; }
  | parameter_list "," parameter                { $$ = append($1, $3); }

parameter
  : type word initializer                       { $$ = expr.parameter({}, $1, $2, $3); }
  | "const" type word initializer               { $$ = expr.parameter(@1, $2, $3, $4); }

members
  : %empty                                      {}
  | members type word ";"                       { $$ = append($1, Parameter{$2, $3}); }

name: Identifier                                { $$ = {@1.text(), @1}; }
word: name | Word                               { $$ = {@1.text(), @1}; }

names
  : name                                        { $$ = {$1}; }
  | names "," name                              { $$ = append($1, $3); }

// Types

type
  : place                                       { $$ = expr.placeAsType($1); }
  | keyword_type

keyword_type
  : "auto"                                      { $$ = expr.type({TypeKind::Auto, @$}); }
  | "tensor" element shape                      { $$ = expr.tensorType(@$, $2, $3); }
  | "image" element "(" expr ")" shape          { $$ = expr.imageType(@$, {}, $2, $4, $6); }
  | Identifier "image" element "(" expr ")" shape { $$ = expr.imageType(@$, @1, $3, $5, $7); }
  | "kernel" "#" Integer                        { $$ = expr.kernelType(@$, @3); }
  | "field" "#" Integer "(" expr ")" shape      { $$ = expr.fieldType(@$, @3, $5, $7); }
  | "field" "(" expr ")" shape                  { $$ = expr.fieldType(@$, {}, $3, $5); }
  | keyword_type "[" expr "]"                   { $$ = expr.sequenceType(@$, $1, @2, $3); }
  | keyword_type "[" "]"                        { $$ = expr.sequenceType(@$, $1, @2, nullptr); }
  | keyword_type "{" expr "}"                   { $$ = expr.sequenceType(@$, $1, @2, $3); }
  | keyword_type "{" "}"                        { $$ = expr.sequenceType(@$, $1, @2, nullptr); }

element
  : %empty                                      { $$ = nullptr; }
  | "<" type ">"                                { $$ = $2; expr.needsFull(@$, "an element type"); }

shape
  : "[" optional_exprs "]"                      { $$ = $2; }

result
  : type
  | "(" types ")"                               { $$ = expr.tupleType(@$, $2); }

types
  : type "," type                               { $$ = {$1, $3}; }
  | types "," type                              { $$ = append($1, $3); }

// Expressions, loosest first

expr
  : binary
  | binary "if" expr "else" expr                { $$ = expr.conditional($1, @2, $3, $5); }
  | "function" parameters "=" expr              { $$ = expr.closure(@$, @1, $2, $4, nullptr); }
  | "function" parameters block                 { $$ = expr.closure(@$, @1, $2, nullptr, $3); }

binary
  : unary
  | binary ".." binary                          { $$ = expr.binary($1, @2, Range, $3); }
  | binary "..<" binary                         { $$ = expr.binary($1, @2, HalfOpenRange, $3); }
  | binary "||" binary                          { $$ = expr.binary($1, @2, Or, $3); }
  | binary "&&" binary                          { $$ = expr.binary($1, @2, And, $3); }
  | binary "<" binary                           { $$ = expr.binary($1, @2, Less, $3); }
  | binary "<=" binary                          { $$ = expr.binary($1, @2, LessEqual, $3); }
  | binary "==" binary                          { $$ = expr.binary($1, @2, Equal, $3); }
  | binary "!=" binary                          { $$ = expr.binary($1, @2, NotEqual, $3); }
  | binary ">=" binary                          { $$ = expr.binary($1, @2, GreaterEqual, $3); }
  | binary ">" binary                           { $$ = expr.binary($1, @2, Greater, $3); }
  | binary "+" binary                           { $$ = expr.binary($1, @2, Add, $3); }
  | binary "-" binary                           { $$ = expr.binary($1, @2, Subtract, $3); }
  | binary "@" binary                           { $$ = expr.binary($1, @2, Concatenate, $3); }
  | binary "*" binary                           { $$ = expr.binary($1, @2, Multiply, $3); }
  | binary "/" binary                           { $$ = expr.binary($1, @2, Divide, $3); }
  | binary "%" binary                           { $$ = expr.binary($1, @2, Remainder, $3); }
  | binary "⊛" binary                           { $$ = expr.binary($1, @2, Convolve, $3); }
  | binary "•" binary                           { $$ = expr.binary($1, @2, Dot, $3); }
  | binary "×" binary                           { $$ = expr.binary($1, @2, Cross, $3); }
  | binary "⊗" binary                           { $$ = expr.binary($1, @2, Outer, $3); }
  | binary ":" binary                           { $$ = expr.binary($1, @2, DoubleDot, $3); }

unary
  : power
  | "-" unary                                   { $$ = expr.unary(@$, @1, Negate, $2); }
  | "!" unary                                   { $$ = expr.unary(@$, @1, Not, $2); }

power
  : base
  | base "^" exponent                           { $$ = expr.binary($1, @2, Power, $3); }

exponent
  : power
  | "-" exponent                                { $$ = expr.unary(@$, @1, Negate, $2);
                                                  expr.needsFull(@1, "an exponent with a sign and no parentheses"); }

// `nan` takes no suffix, or `nan[3]` could be an index.
base
  : postfix
  | "nan"                                       { $$ = expr.shaped(ExprKind::Nan, @$, @1, {}); }
  | "nan" shape                                 { $$ = expr.shaped(ExprKind::Nan, @$, @1, $2); }

postfix
  : derivative
  | postfix "." word                            { $$ = expr.member(@$, $1, $3); }
  | postfix "(" arguments ")"                   { $$ = expr.call(@$, $1, $3); }
  | postfix "[" indices "]"                     { $$ = expr.index(@$, $1, @2, $3); }
  | postfix "{" expr "}"                        { $$ = expr.index(@$, $1, @2, {$3});
                                                  expr.needsVersion1(@2, "an index in braces"); }
  | postfix "{" expr "|" clauses "}"            { $$ = expr.reduction($1, @2.to(@6), $3, $5); }

derivative
  : operand
  | nabla derivative                            { $$ = expr.unary(@$, @1, $1, $2); }

nabla
  : "∇"                                         { $$ = Gradient; }
  | "∇⊗"                                        { $$ = Jacobian; }
  | "∇×"                                        { $$ = Curl; }
  | "∇•"                                        { $$ = Divergence; }

operand
  : Identifier                                  { $$ = expr.name(@1); }
  | TypeName                                    { $$ = expr.name(@1); }
  | Word                                        { $$ = expr.name(@1); }
  | Integer                                     { $$ = expr.integer(@1); }
  | Real                                        { $$ = expr.real(@1); }
  | String                                      { $$ = expr.string(@1); }
  | "true"                                      { $$ = expr.boolean(@1, true); }
  | "false"                                     { $$ = expr.boolean(@1, false); }
  | "?"                                         { $$ = expr.list(ExprKind::AnyExtent, @$, {}); }
  | "(" exprs ")"                               { $$ = expr.parenthesized(@$, $2); }
  | "|" expr "|"                                { $$ = expr.unary(@$, @1, Norm, $2); }
  | "[" exprs "]"                               { $$ = expr.list(ExprKind::Tensor, @$, $2); }
  | "{" optional_exprs "}"                      { $$ = expr.list(ExprKind::Sequence, @$, $2); }
  | "[" expr "|" clauses "]"                    { $$ = expr.tensorComprehension(@$, $2, $4); }
  | "{" expr "|" clauses "}"                    { $$ = expr.sequenceComprehension(@$, $2, $4);
                                                  expr.needsVersion2(@1, "a comprehension"); }
  | "identity" "[" expr "]"                     { $$ = expr.shaped(ExprKind::Identity, @$, @1, {$3}); }
  | "zeros" shape                               { $$ = expr.shaped(ExprKind::Zeros, @$, @1, $2); }
  | "load_image" "(" arguments ")"              { $$ = expr.load(ExprKind::LoadImage, @$, @1, $3); }
  | "load_sequence" "(" arguments ")"           { $$ = expr.load(ExprKind::LoadSequence, @$, @1, $3); }
  | Identifier "#" Integer                      { $$ = expr.kernelCast(@1, @2, @3); }

exprs
  : expr                                        { $$ = {$1}; }
  | exprs "," expr                              { $$ = append($1, $3); }

optional_exprs
  : %empty                                      {}
  | exprs

indices
  : index                                       { $$ = {$1}; }
  | indices "," index                           { $$ = append($1, $3); }

index
  : expr
  | ":"                                         { $$ = expr.list(ExprKind::WholeAxis, @$, {}); }
  | "::" expr                                   { $$ = expr.list(ExprKind::Step, @$, {$2}); }
  | expr "::" expr                              { $$ = expr.list(ExprKind::Step, @$, {$3, $1}); }

arguments
  : %empty                                      {}
  | argument_list

argument_list
  : argument                                    { $$ = {$1}; }
  | argument_list "," argument                  { $$ = append($1, $3); }

argument
  : expr                                        { $$ = {{}, $1}; }
  | word "=" expr                               { $$ = {$1, $3}; expr.needsFull(@1, "a named argument"); }

clauses
  : clause                                      { $$ = {$1}; }
  | clauses "," clause                          { $$ = append($1, $3); }

clause
  : expr                                        { $$ = {{}, $1}; }
  | name "in" expr                              { $$ = {$1, $3}; }
  | name "in" expr Span expr                    { $$ = {$1, expr.binary($3, @4, Range, $5)}; }
