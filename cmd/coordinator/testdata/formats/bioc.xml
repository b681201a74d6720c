<collection><source>invented</source><key>none</key>
<document><id>bioc-xml-1</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Salt intake in night workers</text>
<annotation id="1"><infon key="type">Topic</infon><location offset="0" length="11"/><text>Salt intake</text></annotation></passage>
<passage><infon key="type">abstract</infon><offset>29</offset><text>High salt intake raised systolic blood pressure. We followed night workers for two years.</text></passage>
</document>
<document><id>bioc-xml-2</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Wing colour in alpine moths</text>
<annotation id="1"><infon key="type">Topic</infon><location offset="15" length="12"/><text>alpine moths</text></annotation></passage>
<passage><infon key="type">abstract</infon><offset>28</offset><text>Alpine moths have darker wings at high altitude. Wing melanism speeds warming.</text></passage>
</document>
</collection>
