<?xml version="1.0" encoding="UTF-8"?>
<TEI xmlns="http://www.tei-c.org/ns/1.0">
  <teiHeader>
    <fileDesc>
      <titleStmt><title>The owl</title></titleStmt>
      <publicationStmt><p>An example for mbtag.</p></publicationStmt>
      <sourceDesc><p>Born digital.</p></sourceDesc>
    </fileDesc>
  </teiHeader>
  <text>
    <body>
      <lg>
        <l><hi>T</hi>he owl<note>A bird.</note> sleeps</l>
        <l>in the barn.</l>
      </lg>
    </body>
  </text>
</TEI>
