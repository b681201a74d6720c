<pmc-articleset>
<article><front><article-meta><title-group><article-title>Salt intake in night workers</article-title></title-group>
<pub-date><year>2019</year></pub-date>
<abstract><p>High salt intake raised systolic blood pressure. We followed night workers for two years.</p></abstract></article-meta></front></article>
<article><front><article-meta><title-group><article-title>Wing colour in alpine moths</article-title></title-group>
<pub-date><year>2021</year></pub-date>
<abstract><p>Alpine moths have darker wings at high altitude. Wing melanism speeds warming.</p></abstract></article-meta></front></article>
</pmc-articleset>
