<?xml version="1.0"?>
<PubmedArticleSet>
<PubmedArticle><MedlineCitation><PMID Version="1">90000001</PMID>
<Article><Journal><JournalIssue><PubDate><Year>2019</Year></PubDate></JournalIssue></Journal>
<ArticleTitle>Salt intake in night workers</ArticleTitle>
<Abstract><AbstractText Label="RESULTS">High salt intake raised systolic blood pressure. We followed night workers for two years.</AbstractText></Abstract></Article>
<KeywordList Owner="NOTNLM"><Keyword>salt intake</Keyword><Keyword>blood pressure</Keyword></KeywordList>
</MedlineCitation></PubmedArticle>
<PubmedArticle><MedlineCitation><PMID Version="1">90000002</PMID>
<Article><Journal><JournalIssue><PubDate><Year>2021</Year></PubDate></JournalIssue></Journal>
<ArticleTitle>Wing colour in alpine moths</ArticleTitle>
<Abstract><AbstractText Label="RESULTS">Alpine moths have darker wings at high altitude. Wing melanism speeds warming.</AbstractText></Abstract></Article>
<KeywordList Owner="NOTNLM"><Keyword>wing melanism</Keyword><Keyword>alpine moths</Keyword></KeywordList>
</MedlineCitation></PubmedArticle>
</PubmedArticleSet>
