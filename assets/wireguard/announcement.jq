# The watch shows only a Node's metadata. So each agent repeats the rest in an annotation, which tells the others when
# to read its Node again. They take the addresses from the Node, never from the annotation.
def announcement: [.uid, .podCidrs[], (.addresses[] | "\(.type)=\(.address)")] | tojson;
