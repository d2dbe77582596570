# Every text on the page. {n} stands for a number.
title: {en: "Headlines for a posting", ja: "求人の見出しづくり"}
posting: {en: "Posting", ja: "求人の本文"}
paste: {en: "Paste the whole posting here.", ja: "求人の本文をまるごと貼り付けてください。"}
board: {en: "Board", ja: "掲載先"}
no_board: {en: "Any", ja: "指定なし"}
limit: {en: "Most characters", ja: "見出しの上限文字数"}
company: {en: "Company", ja: "会社名"}
optional: {en: "Optional", ja: "任意"}
llm: {en: "Ask a large language model for headlines", ja: "大規模言語モデルに見出しを書かせる"}
llm_note: {en: "The posting is sent to {n}, which takes some seconds.", ja: "本文を {n} に送信します。数秒かかります。"}
by_llm: {en: "The first is the large language model’s.", ja: "先頭は大規模言語モデルの案です。"}
key: {en: "API key", ja: "APIキー"}
suggest: {en: "Suggest", ja: "候補を出す"}
shortcut: {en: "or Ctrl+Enter", ja: "Ctrl+Enter でも実行できます"}
empty:
  en: "The category, the job title and some headlines will appear here."
  ja: "ここにカテゴリ、職種名、見出しの候補が表示されます。"
category: {en: "Category", ja: "カテゴリ"}
confidence: {en: "{n}% confident", ja: "確信度 {n}%"}
corrected: {en: "Your choice; the model gave it {n}%", ja: "手動で選択（モデルの確信度 {n}%）"}
also: {en: "Also: ", ja: "ほかに該当："}
phrase: {en: "Job title", ja: "職種名"}
headlines: {en: "Headlines", ja: "見出しの候補"}
others: {en: "Show others", ja: "ほかの候補を見る"}
chars: {en: "{n} characters", ja: "{n}文字"}
copy: {en: "Copy", ja: "コピー"}
copied: {en: "Copied", ja: "コピーしました"}
not_copied: {en: "Couldn’t copy. Select the text instead.", ja: "コピーできません。文字を選択してください。"}
read: {en: "What the model read", ja: "モデルが読んだ箇所"}
model: {en: "Model ", ja: "モデル "}
check: {en: "Check each against the posting before you use it.", ja: "使う前に、本文と照らし合わせて確認してください。"}
working: {en: "Working…", ja: "作成中…"}
done: {en: "The suggestions are ready.", ja: "候補を表示しました。"}
no_others: {en: "The posting supports no other headline.", ja: "この本文からは、ほかの見出しを作れません。"}
no_body: {en: "Paste a posting first.", ja: "先に求人の本文を貼り付けてください。"}
too_long: {en: "The posting is over {n} characters. Shorten it.", ja: "本文が{n}文字を超えています。短くしてください。"}
no_fit:
  en: "Nothing can be made of this text within the limit. Raise it, or paste more."
  ja: "この本文と文字数では候補を作れません。上限か本文を増やしてください。"
no_key: {en: "Enter the API key that your administrator gave you.", ja: "管理者から受け取ったAPIキーを入力してください。"}
busy: {en: "The server is busy. Try again in a moment.", ja: "サーバーが混み合っています。少し待ってからもう一度お試しください。"}
unreachable: {en: "The server didn’t answer. Try again in a moment.", ja: "サーバーから応答がありません。少し待ってからもう一度お試しください。"}
refused: {en: "The request was refused: ", ja: "受け付けられませんでした："}
# The flags.
disagreement: {en: "The category, title and headline may name different jobs.", ja: "カテゴリ、職種名、見出しが別の職種を指している可能性があります。"}
low_confidence: {en: "The model is unsure of this posting.", ja: "この求人について、モデルの確信度が低めです。"}
unfamiliar: {en: "This is unlike the postings that the model learnt from.", ja: "学習した求人とは内容や長さが大きく異なります。"}
sex_or_age: {en: "Some wording may limit sex or age.", ja: "性別や年齢を限定する表現を含む可能性があります。"}
needs_editing: {en: "The first headline probably needs editing.", ja: "先頭の見出しは、手直しが必要な可能性が高いです。"}
rough_wording: {en: "The wording may be clumsy.", ja: "不自然な言い回しの可能性があります。"}
llm_failed:
  en: "The large language model gave no usable headline, so these were written without it."
  ja: "大規模言語モデルから使える見出しが得られなかったため、通常の候補を表示しています。"
