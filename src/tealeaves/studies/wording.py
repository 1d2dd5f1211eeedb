"""What raters read, in each language."""

from typing import Any

from tealeaves.studies.tasks import GRADES, RATING, TOPIC_INTRUSION, WORD_INTRUSION

WORDING: dict[str, dict[str, Any]] = {
    "en": {
        "language": "English",
        "title": "Word study",
        "welcome": "You will see short lists of words, one task at a time. Go by your first "
        "impression, and guess if you are unsure. A few tasks check that you are reading. Each "
        "answer is saved at once, so you can stop and come back by the same link.",
        "keys": "Press a number to choose, then Enter.",
        "start": "Start",
        "next": "Next",
        "saving": "Saving…",
        "retry": "Try again",
        "help": "Instructions",
        "progress": "{done} of {total} done",
        "finished": "That was the last one. Thank you!",
        "receipt": "Your answers are saved. If you are asked for a code, give this one:",
        "unknown": "This link is not valid. Check that you copied all of it, or ask for a new one.",
        "offline": "The server did not answer. Check your connection and try again.",
        "too_late": "Your last choice was not saved: you had already answered that task, perhaps "
        "in another tab. Your first answer counts.",
        "grades": GRADES,
        WORD_INTRUSION: {
            "question": "Which word does not belong with the others?",
            "instructions": "Of six words, five share a theme and one was put in from elsewhere. "
            "Choose that one. Among Monday, Friday, spoon, Sunday, Tuesday and Saturday, it "
            "would be spoon.",
        },
        TOPIC_INTRUSION: {
            "question": "Which group of words fits this text least?",
            "instructions": "Read the opening of a document. Of the four groups of words below "
            "it, three describe the document and one does not. Choose the one that does not.",
        },
        RATING: {
            "question": "How well do these words go together?",
            "instructions": "Choose good if the words have one clear theme that you could name, "
            "middling if only some of them share one, and bad if you see none.",
        },
    },
    "ja": {
        "language": "日本語",
        "title": "単語に関する調査",
        "welcome": "単語のリストを1問ずつ表示します。第一印象で答え、迷ったときは最も近いものを"
        "選んでください。注意して読んでいるかを確かめる問題も含まれます。回答はその都度保存される"
        "ので、中断しても同じリンクから再開できます。",
        "keys": "数字キーで選び、Enterキーで進みます。",
        "start": "始める",
        "next": "次へ",
        "saving": "保存中…",
        "retry": "再試行",
        "help": "説明",
        "progress": "{total}問中{done}問完了",
        "finished": "以上で終了です。ご協力ありがとうございました。",
        "receipt": "回答は保存されました。コードを求められた場合は、こちらを伝えてください。",
        "unknown": "このリンクは無効です。最後までコピーされているか確認するか、"
        "新しいリンクを依頼してください。",
        "offline": "サーバーから応答がありません。接続を確認して、もう一度お試しください。",
        "too_late": "直前の選択は保存されませんでした。その問題には、別のタブなどですでに"
        "回答しています。最初の回答が有効です。",
        "grades": ("悪い", "普通", "良い"),
        WORD_INTRUSION: {
            "question": "仲間はずれの単語はどれですか？",
            "instructions": "6つの単語のうち、5つには共通のテーマがあり、1つは別のところから"
            "混ぜたものです。その1つを選んでください。たとえば「月曜、金曜、スプーン、日曜、火曜、"
            "土曜」なら「スプーン」です。",
        },
        TOPIC_INTRUSION: {
            "question": "この文章に最も合わない単語のグループはどれですか？",
            "instructions": "文書の冒頭を読んでください。その下にある4つの単語グループのうち、"
            "3つは文書の内容を表し、1つは表していません。表していないものを選んでください。",
        },
        RATING: {
            "question": "これらの単語には、どのくらいまとまりがありますか？",
            "instructions": "名前を付けられるような明確なテーマがあれば「良い」、一部の単語だけに"
            "共通点があれば「普通」、テーマが見当たらなければ「悪い」を選んでください。",
        },
    },
}
